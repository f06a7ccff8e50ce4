import { HighwaterError } from '@highwater/protocol';
import { ResetOffsets } from '@highwater/rpc';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { StatePartition } from '../../packages/coordinator/src/core/log/state-partition.ts';
import { SimulatedKafkaMember } from '../simulation/kafka-member.ts';
import { simulateGroup } from '../simulation/member.ts';
import { STORE } from '../simulation/world/network.ts';

/** Holds back the next request on the route, and no later one. */
function holdNext(network, route: string) {
  let held: object | undefined;
  return network.impose('hold', (message) => {
    if (!message.isReply && message.route === route) held ??= message;
    return held === message;
  });
}

test("a delayed first attempt does not move a Kafka member's offset back, and a new commit can", async () => {
  const { cluster, time, network, orders, committed } = await simulateGroup();
  const ada = new SimulatedKafkaMember(cluster, 'ada');
  await time.settle(ada.join());
  await time.settle(ada.sync());
  const release = holdNext(network, 'commit-offsets');
  const first = ada.commit(orders.key, 10);
  await time.runFor(3000);
  await time.settle(ada.heartbeat());
  expect([await time.settle(first), await time.settle(ada.commit(orders.key, 20))]).toEqual(['NONE', 'NONE']);
  release();
  await time.runFor(100);
  expect(await committed()).toEqual([20]);
  await time.settle(ada.commit(orders.key, 5));
  expect(await committed()).toEqual([5]);
});

describe('a join that is held up', () => {
  test.each([1000, 6000])('for %i ms does not fence the member that joined meanwhile', async (delayMs) => {
    const { member, network, time } = await simulateGroup();
    const release = holdNext(network, 'sync-member');
    const late = member('ada')
      .send({ via: 1 })
      .catch((error) => error);
    await time.runFor(100);
    const ada = member('ada');
    await ada.poll({ via: 2 });
    await time.runFor(delayMs);
    release();
    expect(await time.settle(late)).toMatchObject({ code: 'REQUEST_TIMED_OUT', retriable: true });
    expect((await ada.poll({ via: 2 })).partitions).toEqual([0]);
  });

  test('until its member has expired tells that member to join again, and not that its cursor was altered', async () => {
    const { member, network, time, describe } = await simulateGroup();
    const release = holdNext(network, 'sync-member');
    const ada = member('ada', { sessionTimeoutMs: 10_000 });
    await ada.poll();
    await time.runFor(11_000);
    expect((await describe()).members).toEqual([]);
    release();
    await time.runFor(100);
    await expect(ada.poll()).rejects.toMatchObject({ code: 'UNKNOWN_MEMBER_ID' });
    ada.cursor = undefined;
    expect((await ada.poll()).partitions).toEqual([0]);
  });

  test('is not sent again once its client has gone', async () => {
    const { cluster, member, network, time } = await simulateGroup();
    const mend = network.impose('drop', ({ route }) => route === 'sync-member');
    const left = new AbortController();
    const join = member('ada')
      .send({ signal: left.signal })
      .catch((error) => error);
    await time.runFor(100);
    mend();
    left.abort();
    expect(await time.settle(join)).toMatchObject({ code: 'COORDINATOR_NOT_AVAILABLE' });
    expect(await cluster.call(({ consumers }) => consumers.listGroups())).toEqual([]);
  });
});

test('a broker that has not heard of a topic neither takes it from a member nor refuses its offsets', async () => {
  const { cluster, member, network, time } = await simulateGroup();
  const release = network.impose('hold', ({ from, to }) => from === STORE && to === 'broker-3');
  await cluster.call(
    ({ admin }) => admin.createWith({ name: 'fresh', replicationFactor: 1, assignments: [[1]] }),
    1,
  );
  const ada = member('ada', { topics: ['fresh'] });
  const { assignment } = await ada.poll({ via: 1 });
  const offsets = [{ ...assignment[0], offset: 0 }];
  const behind = { code: 'BROKER_NOT_AVAILABLE' };
  await expect(ada.poll({ via: 3 })).rejects.toMatchObject(behind);
  await expect(
    cluster.call(({ consumers }) => consumers.commit(ada.ref, ada.cursor, offsets), 3),
  ).rejects.toMatchObject(behind);
  const waiting = ada.send({ via: 3 });
  await time.runFor(100);
  release();
  expect((await time.settle(waiting)).assignment).toEqual(assignment);
});

test.each(['latest', 'none'])(
  'from %s, a topic made anew under a running member starts at its beginning',
  async (from) => {
    const { cluster, member, orders } = await simulateGroup();
    const ada = member('ada');
    await ada.poll({ from: 'latest' });
    await cluster.call((broker) => broker.deleteTopic('orders'));
    await ada.poll({ from });
    await orders.write(['x', 'y', 'z']);
    expect((await ada.poll({ from, waitMs: 1000 })).values).toEqual(['x', 'y', 'z']);
  },
);

test('a missing topic is listed, and stops neither a join nor the seeks and commits of other topics', async () => {
  const { member, orders, committed } = await simulateGroup();
  await orders.write(['x', 'y']);
  await expect(member('bob').poll({ topics: ['gone'] })).rejects.toMatchObject({
    code: 'UNKNOWN_TOPIC_OR_PARTITION',
  });
  const ada = member('ada', { topics: ['gone', 'orders'] });
  const offsets = ['gone', 'orders'].map((topic) => ({ topic, partition: 0, offset: 1 }));
  expect(await ada.poll({ seek: offsets })).toMatchObject({
    values: ['y'],
    unavailable: [{ topic: 'gone', partition: -1 }],
  });
  expect(await ada.commit(offsets)).toMatchObject({ refused: [offsets[0]] });
  expect(await committed()).toEqual([1]);
});

describe("the coordinator's appends", () => {
  function spyOnAppends() {
    const append = vi.spyOn(StatePartition.prototype, 'append');
    onTestFinished(() => append.mockRestore());
    return append;
  }

  test.each(['group', 'topic'])('stay small when a %s with very many offsets is deleted', async (what) => {
    const { cluster, orders, time } = await simulateGroup();
    const group = '€'.repeat(255);
    const offsets = Array.from({ length: 3000 }, (_, partition) => [orders.key.replace(/0$/, partition), 1]);
    await cluster.call(({ coordinator }) =>
      coordinator.call(ResetOffsets, { group, offsets, dryRun: false }),
    );
    const append = spyOnAppends();
    const sizes = () => append.mock.calls.map(([, batch]) => batch.length);
    await cluster.call((broker) =>
      what === 'group' ? broker.consumers.deleteGroup(group) : broker.deleteTopic('orders'),
    );
    await time.runUntil(
      () => sizes().reduce((sum, size) => sum + size, 0) > offsets.length * Buffer.byteLength(group),
    );
    expect(Math.max(...sizes())).toBeLessThan(1.01 * 2 ** 20);
    expect(await cluster.call(({ consumers }) => consumers.listGroups())).toHaveLength(
      what === 'group' ? 0 : 1,
    );
  });

  test('that are refused for good are dropped, and it serves again from its log', async () => {
    const { member, orders, committed } = await simulateGroup({ coordinators: 1 });
    await orders.write('x');
    const ada = member('ada');
    await ada.poll();
    const append = StatePartition.prototype.append;
    let refused: Buffer | undefined;
    spyOnAppends().mockImplementation(function (key, batch, offset) {
      refused ??= batch;
      if (batch === refused) return Promise.reject(new HighwaterError('MESSAGE_TOO_LARGE', 'Too large.'));
      return append.call(this, key, batch, offset);
    });
    await ada.commit();
    expect(await committed()).toEqual([1]);
  });
});
