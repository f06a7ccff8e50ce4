import { expect, test } from 'vitest';
import { simulateCluster } from '../simulation/cluster.ts';
import { STORE } from '../simulation/world/network.ts';

const ACL = {
  principal: 'User:ANONYMOUS',
  host: '*',
  resourceType: 'topic',
  resourceName: 'orders',
  patternType: 'literal',
  operation: 'read',
  permission: 'allow',
};

async function simulateAccess() {
  const cluster = await simulateCluster({ config: { listeners: 'SASL_PLAINTEXT://127.0.0.1:9092' } });
  await cluster.call(({ access }) => access.admin.createAcls([ACL]));
  const mayRead = (id) =>
    cluster.broker(id)?.access.anonymous('10.0.0.1').may('read', 'topic', 'orders') ?? false;
  const remove = () => cluster.call(({ access }) => access.admin.deleteAcls([ACL]), 1);
  expect([1, 2, 3].map(mayRead)).toEqual([true, true, true]);
  return { cluster, time: cluster.time, mayRead, remove };
}

test.each(['its old disk', 'a new disk'])(
  'a broker that missed a removal, and starts on %s and a store that forgot it, never allows it again',
  async (disk) => {
    const { cluster, time, mayRead, remove } = await simulateAccess();
    const before = cluster.store.save();
    cluster.kill(3);
    await remove();
    cluster.cutPower(1, 2);
    cluster.kill('controller-1');
    cluster.store.restore(before);
    if (disk === 'a new disk') cluster.replaceDisk(3);

    const starts = [cluster.launch(3), cluster.launch('controller-1')];
    const endMs = time.nowMs + 20_000;
    await time.runUntil(() => mayRead(3) || time.nowMs > endMs);
    expect(mayRead(3)).toBe(false);
    expect(cluster.isReady(3)).toBe(false);

    starts.push(cluster.launch(1), cluster.launch(2));
    await time.runUntil(() => mayRead(3) || [1, 2, 3].every((id) => cluster.isReady(id)));
    expect([1, 2, 3].map(mayRead)).toEqual([false, false, false]);
    expect((await cluster.readStore()).image.users.get('ANONYMOUS').acls).toEqual([]);
  },
);

test('a removal is not confirmed while fewer than half of the brokers have it', async () => {
  const { cluster, mayRead, remove } = await simulateAccess();
  cluster.network.impose(
    'hold',
    ({ from, to, route }) => from === STORE && route === 'read' && /broker-[23]/.test(to),
  );
  await expect(remove()).rejects.toThrow('may or may not have taken effect');
  expect([1, 2, 3].map(mayRead)).toEqual([false, true, true]);
});

test('a store that was emptied gets the ACLs back, in a cluster with no topic', async () => {
  const { cluster, time, mayRead } = await simulateAccess();
  const { clusterId } = cluster.broker(1).describeCluster('');
  cluster.kill(1, 2, 3, 'controller-1');
  cluster.store.flush();
  cluster.replaceDisk(1);
  await cluster.start('controller-1', 1);
  await cluster.start(2, 3);
  await time.runUntil(() => [1, 2, 3].every(mayRead));
  expect(cluster.broker(1).describeCluster('').clusterId).toBe(clusterId);
});
