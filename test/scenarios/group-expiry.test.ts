import { expect, test } from 'vitest';
import { simulateGroup } from '../simulation/member.ts';
import { createPartitions } from '../simulation/partition.ts';

async function withConfig(config: Record<string, string>) {
  const world = await simulateGroup({ config });
  const { cluster, member } = world;
  await world.orders.write('a');
  const names = async () =>
    (await cluster.call(({ consumers }) => consumers.listGroups())).map(({ name }) => name);
  async function readAndLeave(group: string, commit: boolean) {
    const reader = member('m', { group });
    await reader.poll();
    await cluster.call(({ consumers }) => consumers.leave(reader.ref, reader.cursor, commit));
  }
  async function failOver() {
    const { activeCoordinator } = await cluster.readStore();
    cluster.kill(activeCoordinator);
    await cluster.start(activeCoordinator);
  }
  return { ...world, names, readAndLeave, failOver };
}

test("an abandoned group's offsets expire on time, through changes of coordinator", async () => {
  const { time, names, readAndLeave, failOver } = await withConfig({ 'offsets.retention.minutes': '1' });
  await readAndLeave('old', true);
  await time.runFor(30_000);
  await failOver();
  await readAndLeave('recent', true);
  await time.runFor(25_000);
  await failOver();
  expect(await names()).toEqual(['old', 'recent']);
  await time.runFor(20_000);
  expect(await names()).toEqual(['recent']);
});

test('at the limit, a new group replaces one with no offsets, and never one with offsets', async () => {
  const { names, readAndLeave } = await withConfig({ 'coordinator.max.groups': '2' });
  await readAndLeave('kept', true);
  await readAndLeave('blank', false);
  await readAndLeave('new', true);
  expect(await names()).toEqual(['kept', 'new']);
  await expect(readAndLeave('refused', true)).rejects.toThrow('coordinator.max.groups');
});

test('a group that reads from latest skips nothing of a topic that was made anew under it', async () => {
  const { cluster, time, member } = await withConfig({ 'offsets.retention.check.interval.ms': '1000' });
  const crashing = member('m', { from: 'latest', sessionTimeoutMs: 1000 });
  await crashing.poll();
  await cluster.call((broker) => broker.deleteTopic('orders'));
  const [orders] = await createPartitions(cluster, { name: 'orders' });
  await orders.write('b');
  expect((await crashing.poll()).values).toEqual(['b']);
  await time.runFor(5000);
  expect((await member('m', { from: 'latest' }).poll()).values).toEqual(['b']);
});
