import { expect, test } from 'vitest';
import { KEYS } from '../src/index.ts';
import { TableStore } from '../src/store/local/tables.ts';

test.each([
  ['the same file', { device: '1', inode: '7' }, true],
  ['a copy', { device: '1', inode: '8' }, false],
  ["a file system's snapshot", { device: '2', inode: '7' }, false],
])(
  'opened from %s, a store keeps its values, and only the original its instance, leases and directory epochs',
  (_, file, isSame) => {
    const tables = { head: new Map(), values: new Map(), history: new Map(), leases: new Map() };
    const store = new TableStore(tables, () => 0);
    store.bindToFile({ device: '1', inode: '7' }, 'first');
    const { instance } = store.cursor;
    const [value, epoch] = [
      ['/key', 'value'],
      [KEYS.directory('id'), '{"epoch":5}'],
    ] as const;
    store.transact(store.cursor, [value, epoch]);
    store.acquireLease({ name: '/lease', holder: 'original', value: '', ttlMs: 1000 });

    store.bindToFile(file, 'second');
    const { cursor, changes, leases } = store.readNow({ after: undefined, waitMs: 0, leasePrefixes: ['/'] });
    expect(changes).toEqual(isSame ? [value, epoch] : [value]);
    expect([cursor.instance === instance, leases.has('/lease')]).toEqual([isSame, isSame]);
  },
);
