import { expect, test } from 'vitest';
import { deriveCredential } from '../../packages/broker/src/access/scram.ts';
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
  const held = [1, 2, 3].map((id) => cluster.broker(id).access.admin.listAcls({}).length);
  expect([held, mayRead(1)]).toEqual([[0, 1, 1], false]);
});

const between =
  (one: string, other: RegExp) =>
  ({ from, to }) =>
    (from === one && other.test(to)) || (to === one && other.test(from));

/** Ada may read, and has a connection to each broker. */
async function simulateLogins() {
  const access = await simulateAccess();
  const { cluster, time } = access;
  const credential = await deriveCredential(
    { mechanism: 'SCRAM-SHA-256', iterations: 4096, salt: 'c2FsdA==' },
    'secret',
  );
  await cluster.call(({ access }) =>
    access.admin.alterCredentials([{ user: 'ada', remove: [], set: [credential] }]),
  );
  await time.runFor(1000);
  // Hashing a password takes real time, so the simulated clock stands still for it.
  const logIn = (id: number) => cluster.broker(id).access.logins.withPassword('ada', 'secret', '10.0.0.1');
  const callers = await Promise.all([1, 2, 3].map(logIn));
  return { ...access, logIn, areCurrent: () => callers.map((caller) => caller.isCurrent()) };
}

test.each([
  ['is cut off from the store', 'drop'],
  ['gets no reply from the store, and no error', 'hold'],
] as const)('a broker that %s learns of a deleted user and a removed ACL from its peers', async (_, fate) => {
  const { cluster, time, mayRead, remove, logIn, areCurrent } = await simulateLogins();
  cluster.network.impose(fate, between(STORE, /broker-3/));
  await time.runFor(20_000);
  expect([mayRead(3), areCurrent()]).toEqual([true, [true, true, true]]);

  await remove();
  await cluster.call(({ access }) => access.admin.deleteUser('ada'), 1);
  await time.runFor(1000);
  expect([mayRead(3), areCurrent()]).toEqual([false, [false, false, false]]);
  await expect(logIn(3)).rejects.toMatchObject({ code: 'SASL_AUTHENTICATION_FAILED' });

  cluster.network.heal();
  await cluster.call(({ access }) => access.admin.createAcls([ACL]), 1);
  await time.runUntil(() => mayRead(3));
});

test('while the store is away for all, and one broker too, the others keep serving their users', async () => {
  const { cluster, time, mayRead, areCurrent } = await simulateLogins();
  cluster.network.impose('drop', between(STORE, /./));
  cluster.kill(3);
  const endMs = time.nowMs + 30_000;
  await time.runUntil(() => !mayRead(1) || !mayRead(2) || time.nowMs > endMs);
  expect([mayRead(1), mayRead(2), ...areCurrent().slice(0, 2)]).toEqual([true, true, true, true]);
});

test('a broker that is cut off from the store and its peers refuses its users, retriably, until it is back', async () => {
  const { cluster, time, mayRead, logIn, areCurrent } = await simulateLogins();
  cluster.isolate(3);
  await time.runFor(8000);
  expect([mayRead(3), areCurrent()]).toEqual([false, [true, true, false]]);
  await expect(logIn(3)).rejects.toMatchObject({ code: 'BROKER_NOT_AVAILABLE', retriable: true });
  const anonymous = cluster.broker(3).access.anonymous('10.0.0.1');
  expect(() => anonymous.require('read', 'topic', 'orders')).toThrow('may be out of date');

  cluster.network.heal();
  await time.runUntil(() => mayRead(3));
  expect(areCurrent()).toEqual([true, true, true]);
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
