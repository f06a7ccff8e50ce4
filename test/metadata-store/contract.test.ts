import type { Change, MetadataStore } from '@highwater/metadata';
import { MemoryStore } from '@highwater/metadata/memory';
import { systemClock } from '@highwater/runtime/system';
import fc from 'fast-check';
import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { eventually, temporaryDirectory } from '../support/commands.ts';
import { describeWithRedis, startRedis, type TestRedis } from '../support/redis.ts';
import { commit, leaseRequest, look, openForTest } from '../support/stores.ts';

/** Longer than a test may take. */
const FOR_EVER_MS = 600_000;

/** `create` makes an empty store, and gives a way to connect to it. */
function storeContract(create: () => Promise<() => Promise<MetadataStore>>) {
  let store: MetadataStore;
  let other: MetadataStore;
  beforeEach(async () => {
    const connect = await create();
    [store, other] = await Promise.all([connect(), connect()]);
  });

  test('starts empty, as one instance for all its clients', async () => {
    const update = await look(store);
    expect(update).toMatchObject({ cursor: { revision: 0 }, snapshot: true, changes: [], leases: new Map() });
    expect((await look(other)).cursor).toEqual(update.cursor);
  });

  test('gives a follower the changes since its cursor, in order', async () => {
    const after = await commit(store, ['/a', '1'], ['/b', '1']);
    await commit(store, ['/a', '2'], ['/b', null]);
    await commit(store);
    await commit(store, ['/a', ''], ['/never', null]);
    expect(await look(other, after)).toMatchObject({
      cursor: { instance: after.instance, revision: 4 },
      snapshot: false,
      changes: [
        ['/a', '2'],
        ['/b', null],
        ['/a', ''],
        ['/never', null],
      ],
    });
    expect((await look(other)).changes).toEqual([['/a', '']]);
  });

  test('applies nothing unless the instance and the revision both match', async () => {
    const cursor = await commit(store, ['/a', '1']);
    for (const wrong of [{ revision: 0 }, { revision: 2 }, { instance: 'another' }]) {
      expect(await store.transact({ ...cursor, ...wrong }, [['/a', 'wrong']])).toBe(false);
    }
    expect(await look(store)).toMatchObject({ cursor, changes: [['/a', '1']] });
  });

  test('lets exactly one of many racing transactions win', async () => {
    const { cursor } = await look(store);
    const results = await Promise.all(
      Array.from({ length: 20 }, (_, index) =>
        (index % 2 ? store : other).transact(cursor, [['/winner', `${index}`]]),
      ),
    );
    expect(results.filter(Boolean)).toHaveLength(1);
    expect((await look(store)).changes).toEqual([['/winner', `${results.indexOf(true)}`]]);
  });

  test('gives a snapshot at once to a cursor of another instance, or ahead of the store', async () => {
    const cursor = await commit(store, ['/a', '1']);
    for (const wrong of [{ revision: 2 }, { instance: 'another' }]) {
      expect(await look(store, { ...cursor, ...wrong }, FOR_EVER_MS)).toMatchObject({
        cursor,
        snapshot: true,
        changes: [['/a', '1']],
      });
    }
  });

  test('keeps 1,000 transactions of history, and gives a snapshot to a reader further behind', async () => {
    const { cursor } = await look(store);
    for (let revision = 0; revision <= 1000; revision++) {
      await store.transact({ ...cursor, revision }, [['/count', `${revision + 1}`]]);
    }
    expect((await look(other, { ...cursor, revision: 1 })).changes).toHaveLength(1000);
    expect(await look(other, cursor)).toMatchObject({ snapshot: true, changes: [['/count', '1001']] });
  });

  test('keeps fewer transactions when they are large', async () => {
    const { cursor } = await look(store);
    for (const revision of [0, 1, 2, 3]) {
      await store.transact({ ...cursor, revision }, [['/large', `${revision}`.repeat(5_000_000)]]);
    }
    expect((await look(other, { ...cursor, revision: 1 })).snapshot).toBe(false);
    expect((await look(other, cursor)).snapshot).toBe(true);
  });

  test('takes 10,000 changes in one transaction', async () => {
    const { cursor } = await look(store);
    const changes = Array.from(
      { length: 10_000 },
      (_, index): Change => [`/p/${index}`, `{"leader":${index}}`],
    );
    expect(await store.transact(cursor, changes)).toBe(true);
    expect((await look(other, cursor)).changes).toEqual(changes);
    expect(new Map((await look(other)).changes)).toEqual(new Map(changes));
    await commit(store, ...changes.map(([key]): Change => [key, null]));
    expect((await look(other)).changes).toEqual([]);
  });

  test('refuses a whole transaction with a key that is not a path', async () => {
    const { cursor } = await look(store);
    for (const key of ['head', `/${'x'.repeat(1024)}`]) {
      await expect(
        store.transact(cursor, [
          ['/a', '1'],
          [key, '1'],
        ]),
      ).rejects.toThrow('is not a store key');
    }
    expect(await look(store)).toMatchObject({ cursor, changes: [] });
  });

  test('agrees with a map, for a follower and in a snapshot, whatever the text', async () => {
    const text = fc.oneof(
      fc.string({ unit: 'binary' }),
      fc.constantFrom('__proto__', 'null', '*', '\r\n', '"\\', '\0', 'a\0b'),
    );
    const key = fc.oneof(fc.constantFrom('a', 'a/b', 'b'), text).map((name) => `/${name}`);
    const model = new Map<string, string | null>();
    let { cursor } = await look(store);
    await fc.assert(
      fc.asyncProperty(fc.array(fc.tuple(key, fc.option(text))), async (changes) => {
        expect(await store.transact(cursor, changes)).toBe(true);
        for (const [name, value] of changes) model.set(name, value);
        const update = await look(other, cursor);
        cursor = update.cursor;
        expect(update).toMatchObject({ snapshot: false, changes });
        expect(new Map((await look(other)).changes)).toEqual(
          new Map([...model].filter(([, value]) => value !== null)),
        );
      }),
      { seed: 1, numRuns: 60, endOnFailure: true },
    );
  });

  test('ends a wait with no changes when nothing happens', async () => {
    const cursor = await commit(store, ['/a', '1']);
    expect(await look(store, cursor, 20)).toMatchObject({ cursor, snapshot: false, changes: [] });
  });

  test('wakes a waiting read for a transaction, a new holder and a release', async () => {
    let { cursor } = await look(store);
    async function wokenBy(action: () => Promise<unknown>) {
      const [update] = await Promise.all([look(store, cursor, FOR_EVER_MS), action()]);
      cursor = update.cursor;
      return update;
    }
    expect((await wokenBy(() => commit(other, ['/a', '1']))).changes).toEqual([['/a', '1']]);
    expect((await wokenBy(() => other.acquireLease(leaseRequest('/l', 'x')))).leases.size).toBe(1);
    expect((await wokenBy(() => other.releaseLease('/l', 'x'))).leases.size).toBe(0);
    expect(cursor.revision).toBe(1);
  });

  test('gives a lease to one holder, who alone can renew or release it', async () => {
    const results = await Promise.all([
      store.acquireLease(leaseRequest('/l', 'x')),
      other.acquireLease(leaseRequest('/l', 'y')),
    ]);
    const [{ holder }] = results;
    expect(results).toEqual([
      { holder, value: `of ${holder}` },
      { holder, value: `of ${holder}` },
    ]);
    const { cursor } = await look(store);

    await store.releaseLease('/l', 'z');
    expect(await store.acquireLease(leaseRequest('/l', holder, { value: 'new' }))).toEqual({
      holder,
      value: 'new',
    });
    expect(await look(other)).toMatchObject({ cursor, leases: new Map([['/l', { holder, value: 'new' }]]) });
  });

  test('takes a lease over only from the holder that it names', async () => {
    await store.acquireLease(leaseRequest('/l', 'x'));
    const { cursor } = await look(store);
    expect((await other.acquireLease(leaseRequest('/l', 'y', { replaces: 'z' }))).holder).toBe('x');
    expect((await other.acquireLease(leaseRequest('/l', 'y', { replaces: 'x' }))).holder).toBe('y');
    expect((await look(store)).cursor.leaseRevision).not.toBe(cursor.leaseRevision);
  });

  test('frees a lease when the time of its last renewal runs out', async () => {
    await store.acquireLease(leaseRequest('/kept', 'x', { ttlMs: 40 }));
    await store.acquireLease(leaseRequest('/kept', 'x'));
    await store.acquireLease(leaseRequest('/lapsed', 'x'));
    await store.acquireLease(leaseRequest('/lapsed', 'x', { ttlMs: 50.5 }));
    await eventually(async () => expect([...(await look(other)).leases.keys()]).toEqual(['/kept']));
    expect((await other.acquireLease(leaseRequest('/lapsed', 'y'))).holder).toBe('y');
  });

  test('lists the leases under the given prefixes, taken literally', async () => {
    for (const name of ['/brokers/1', '/brokers/2', '/controller', '/other'])
      await store.acquireLease(leaseRequest(name, 'x'));
    const names = async (...leasePrefixes: string[]) =>
      [...(await other.read({ after: undefined, waitMs: 0, leasePrefixes })).leases.keys()].sort();
    expect(await names('/brokers/', '/controller', '/b')).toEqual([
      '/brokers/1',
      '/brokers/2',
      '/controller',
    ]);
    expect(await names('/.', '/*')).toEqual([]);
    expect(await names()).toEqual([]);
  });

  test('rejects a waiting read and later calls once closed, and leaves other clients open', async () => {
    const { cursor } = await look(store);
    const waiting = expect(look(store, cursor, FOR_EVER_MS)).rejects.toThrow('closed');
    await look(other, cursor, 10);
    await store.close();
    await waiting;
    await expect(store.transact(cursor, [])).rejects.toThrow('closed');
    await expect(store.acquireLease(leaseRequest('/l', 'x'))).rejects.toThrow('closed');
    expect(await other.transact(cursor, [])).toBe(true);
  });
}

describe('the in-memory store', () => {
  storeContract(async () => {
    const memory = new MemoryStore(systemClock);
    return async () => memory.connect();
  });

  test('comes back as a new instance from saved data, and from a flush', async () => {
    const memory = new MemoryStore(systemClock);
    const store = memory.connect();
    await commit(store, ['/a', 'old']);
    const saved = memory.save();
    const instances = new Set<string>();
    for (let round = 0; round < 2; round++) {
      const cursor = await commit(store, ['/a', 'new']);
      const waiting = look(store, cursor, FOR_EVER_MS);
      memory.restore(saved);
      expect(await waiting).toMatchObject({
        cursor: { revision: 1 },
        snapshot: true,
        changes: [['/a', 'old']],
      });
      instances.add(cursor.instance).add((await waiting).cursor.instance);
    }
    memory.flush();
    const flushed = await look(store);
    expect(flushed).toMatchObject({ cursor: { revision: 0 }, changes: [] });
    expect(instances.add(flushed.cursor.instance).size).toBe(4);
  });
});

describe('the embedded store', () => {
  storeContract(async () => {
    const url = `file:${temporaryDirectory()}`;
    return () => openForTest(url);
  });
});

describeWithRedis('the Redis store', () => {
  let redis: TestRedis;
  beforeAll(async () => {
    redis = await startRedis();
  });
  afterAll(() => redis.stop());

  storeContract(async () => {
    await redis.command('FLUSHALL');
    return () => openForTest(redis.url);
  });
});
