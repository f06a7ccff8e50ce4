import { type Change, type MetadataStore, openStore, type StoreCursor } from '@highwater/metadata';
import { expect, onTestFinished } from 'vitest';

/** A store that is closed when the test ends. */
export async function openForTest(url: string) {
  const store = await openStore(url);
  onTestFinished(() => store.close());
  return store;
}

export const look = (store: MetadataStore, after?: StoreCursor, waitMs = 0) =>
  store.read({ after, waitMs, leasePrefixes: [''] });

/** Commits on top of whatever the store holds, and gives the cursor after that. */
export async function commit(store: MetadataStore, ...changes: Change[]) {
  const { cursor } = await look(store);
  expect(await store.transact(cursor, changes)).toBe(true);
  return { ...cursor, revision: cursor.revision + 1 };
}

export const leaseRequest = (name: string, holder: string, more = {}) => ({
  name,
  holder,
  value: `of ${holder}`,
  ttlMs: 600_000,
  ...more,
});
