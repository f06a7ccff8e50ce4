// An update, a lock or a rewrite can change whatever the backlog is sorted by. So before any row is sent, the rows'
// keys are stored in their order, as pages in the positions topic. A page is removed once its rows have been sent.
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { SourceContext, SourceRecord } from '../../types.ts';
import { needsSnapshot } from '../config.ts';
import type { KeyList } from '../position.ts';
import { textOf } from '../rows.ts';

const PREFIX = 'backlog/';

type Topic = Pick<SourceContext<unknown>, 'positionsTopic' | 'replay'>;

const nameOf = (listId: string, page: number): string => `${PREFIX}${listId}/${page}`;

/** Makes the record that stores a page or, with no keys, removes it. */
export function pageRecord(
  topic: Topic,
  listId: string,
  page: number,
  keys?: readonly string[],
): SourceRecord {
  return recordOf(topic, nameOf(listId, page), keys ? deflateRawSync(keys.join('\n')) : null);
}

/** Reads the keys of each page from the list's current one on. Only one page is unpacked at a time. */
export async function* readPages(topic: Topic, { id, page, pages }: KeyList): AsyncGenerator<string[]> {
  let next = page;
  for await (const records of topic.replay(topic.positionsTopic)) {
    for (const { key, value } of records) {
      if (!key || !value || textOf(key) !== nameOf(id, next)) continue;
      yield inflateRawSync(value).toString().split('\n');
      next++;
    }
    if (next === pages) return;
  }
  if (next < pages) throw needsSnapshot(`${topic.positionsTopic} has lost the keys of the existing rows.`);
}

/** Makes the records that remove the pages of lists that were given up. */
export async function leftoverRemovals(topic: Topic): Promise<SourceRecord[]> {
  const names = new Set<string>();
  for await (const records of topic.replay(topic.positionsTopic)) {
    for (const { key, value } of records) {
      const name = key ? textOf(key) : '';
      if (!value) names.delete(name);
      else if (name.startsWith(PREFIX)) names.add(name);
    }
  }
  return [...names].map((name) => recordOf(topic, name, null));
}

function recordOf({ positionsTopic }: Topic, key: string, value: Uint8Array | null): SourceRecord {
  return { topic: positionsTopic, partition: 0, key, value, origin: "A page of the existing rows' keys" };
}
