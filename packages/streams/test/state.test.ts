import { mkdirSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { HighwaterError } from '@highwater/client';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { RepartitionTime } from '../src/runtime/repartition-time.ts';
import { StateDirectory } from '../src/state/directory.ts';
import { LocalStore } from '../src/state/local-store.ts';
import { StoreRestorer } from '../src/state/store-restorer.ts';

const root = mkdtempSync(join(tmpdir(), 'highwater-test-'));
afterAll(() => rmSync(root, { recursive: true }));

function newStore() {
  const store = new LocalStore(mkdtempSync(join(root, 'store-')));
  onTestFinished(() => store.close());
  return store;
}

/** Catches up from pages that are given in order, and returns the offsets that were asked for. */
async function catchUp(store, ...pages) {
  const asked = [];
  const read = async (offset) => {
    asked.push(offset);
    const page = pages.shift();
    if (page instanceof Error) throw page;
    return { ...page, records: Object.entries(page.rows ?? {}).map(([key, value]) => ({ key, value })) };
  };
  const latest = async () => ({ nextOffset: pages.find((page) => page.highWatermark).highWatermark });
  await new StoreRestorer(store, { latest, read, valueOf: ({ value }) => value }).catchUp(() => true);
  return asked;
}

test('keys of any length and content are kept apart, and listed whole', async () => {
  const store = newStore();
  const keys = [
    '',
    'c',
    '\0',
    ...[397, 398, 399, 400, 5000].flatMap((n) => ['k'.repeat(n), `${'k'.repeat(n)}é`]),
  ];
  await store.apply(
    keys.map((key, index) => [key, `${index}`]),
    { offset: 1, tombstoneHorizon: 0 },
  );
  expect(keys.map((key) => Number(store.get(key)))).toEqual([...keys.keys()]);
  expect([...store.keys('', 'z')].sort()).toEqual(keys.toSorted());
});

test('a restore outwaits an open transaction, and a later one starts at the checkpoint', async () => {
  const store = newStore();
  const blocked = { nextOffset: 1, highWatermark: 3 };
  const asked = await catchUp(store, { ...blocked, rows: { a: '1' } }, blocked, {
    rows: { a: '2' },
    nextOffset: 4,
    highWatermark: 9,
  });
  expect([asked, store.get('a')]).toEqual([['earliest', 1, 1], '2']);
  expect(await catchUp(store, { nextOffset: 9, highWatermark: 9, tombstoneHorizon: 4 })).toEqual([4]);
});

test.each([
  ['the log', new HighwaterError('OFFSET_OUT_OF_RANGE', 'Gone.')],
  ['removed tombstones', { nextOffset: 9, highWatermark: 9, tombstoneHorizon: 5 }],
])('a checkpoint behind %s restores from empty, once', async (_, behind) => {
  const store = newStore();
  await catchUp(store, { rows: { deleted: '1' }, nextOffset: 1, highWatermark: 1 });
  const page = { highWatermark: 9, tombstoneHorizon: 5 };
  const asked = await catchUp(
    store,
    behind,
    { ...page, rows: { kept: '1' }, nextOffset: 3 },
    { ...page, nextOffset: 9 },
  );
  expect([asked, [...store.keys('', 'z')]]).toEqual([[1, 'earliest', 3], ['kept']]);
});

test("a table's copy from release 0.1.0 is read again, for the keys that it left out", async () => {
  const store = newStore();
  await store.apply([['text', '1']], { offset: 2, tombstoneHorizon: 0 });
  const records = [
    { key: 'text', value: '1' },
    { key: '/w==', keyFormat: 'base64', value: '2' },
  ];
  const source = {
    latest: async () => ({ nextOffset: 2 }),
    read: async () => ({ records, nextOffset: 2, highWatermark: 2 }),
    valueOf: ({ value }) => value,
    isStray: () => true,
  };
  await new StoreRestorer(store, source).catchUp(() => true);
  expect([store.get('text'), store.get(Buffer.from([0xff])), store.get('\ufffd')]).toEqual([
    '1',
    '2',
    undefined,
  ]);
  expect(new StoreRestorer(store, source).hasStrays).toBe(true);
});

test('instances on one directory are kept apart, and unused state is removed in time', () => {
  const [first, second] = [new StateDirectory(root, 'app'), new StateDirectory(root, 'app')];
  const [used, unused] = [first.pathOf('id', 0), first.pathOf('id', 1)];
  expect(second.pathOf('id', 0)).not.toBe(used);
  for (const path of [used, unused]) mkdirSync(path);
  const left = (nowMs) => {
    first.removeUnused(new Set([used]), nowMs);
    return readdirSync(dirname(used)).length;
  };
  expect([left(0), left(599_000), left(600_000)]).toEqual([3, 3, 2]);
  first.close();
  const third = new StateDirectory(root, 'app');
  expect(third.pathOf('id', 0)).toBe(used);
  for (const directory of [second, third]) directory.close();
});

test('stream time passes a repartition only after all the input that was there before it', async () => {
  const tracker = new RepartitionTime({ topic: 'middle', upstreams: [{ topic: 'in', upstreams: [] }] });
  const changelog = { topic: 'log', partition: 0 };
  const advance = async (ends, committed) => {
    const listed = (offsets) =>
      Object.entries(offsets).map(([topic, offset]) => ({ topic, partition: 0, offset }));
    await tracker.advance(
      async (topic) => listed({ [topic]: ends[topic] }),
      async () => listed(committed),
    );
    return tracker.streamTimeOf(changelog);
  };
  tracker.begin(new Map([['log-0', 500]]));
  expect(await advance({ in: 10, middle: 4 }, { in: 4, middle: 4 })).toBeUndefined();
  expect(await advance({ in: 20, middle: 10 }, { in: 10, middle: 4 })).toBeUndefined();
  expect(await advance({ in: 30, middle: 20 }, { in: 20, middle: 10 })).toBe(500);
});
