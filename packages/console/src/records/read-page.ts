import pLimit from 'p-limit';
import { asApiError } from '../api/error.ts';
import { Cursor, type Position } from './cursor.ts';
import { charactersIn, type Preview, type Read } from './record.ts';

export const PAGE_RECORDS = 50;
/** A page is cut short once it passes either of these two limits. */
const MAX_PAGE_CHARACTERS = 8 * 1024 * 1024;
const MAX_PAGE_READS = 300;
/** A browser opens six connections to a broker, and polling needs some. */
const CONCURRENT_READS = 3;

export type Positions = ReadonlyMap<number, Position>;

export interface RecordPage {
  readonly records: readonly Preview[];
  /** Where the next page starts, if there is one. */
  readonly next: Positions | undefined;
  /** The reasons why partitions are missing from the page. */
  readonly faults: readonly string[];
}

/** Reads a page by merging partitions by time, keeping each one's order. Rejects only if no partition can be read. */
export async function readPage(read: Read, from: Positions, backward: boolean): Promise<RecordPage> {
  let reads = 0;
  let characters = 0;
  const counted: Read = async (partition, query) => {
    reads++;
    const reply = await read(partition, query);
    characters += charactersIn(reply);
    return reply;
  };
  const span = Math.ceil(PAGE_RECORDS / from.size) + 1;
  const cursors = new Set(
    Array.from(from, ([id, position]) => new Cursor(counted, id, position, backward, span)),
  );
  const faults: string[] = [];
  async function refill(cursor: Cursor): Promise<void> {
    try {
      while (needsRead(cursor) && reads < MAX_PAGE_READS) await cursor.fill();
    } catch (thrown) {
      const error = asApiError(thrown);
      cursors.delete(cursor);
      if (faults.push(`Partition ${cursor.partition}: ${error.message}`) === from.size) throw error;
      if (error.forbidden || error.gone) throw error;
    }
  }

  const limit = pLimit(CONCURRENT_READS);
  await limit.map([...cursors], refill).finally(limit.clearQueue);
  const records: Preview[] = [];
  for (let cursor = nextOf(cursors, backward); cursor; cursor = nextOf(cursors, backward)) {
    if (records.push(cursor.buffer.shift() as Preview) === PAGE_RECORDS) break;
    if (needsRead(cursor) && characters < MAX_PAGE_CHARACTERS) await refill(cursor);
    // The page ends here, since this partition's unread records may come before those of the others.
    if (needsRead(cursor) && cursors.has(cursor)) break;
  }
  const unfinished = [...cursors].filter(({ ended, buffer }) => !ended || buffer.length > 0);
  const next = new Map(unfinished.map(({ partition, position }) => [partition, position]));
  return { records, next: next.size > 0 ? next : undefined, faults };
}

function needsRead({ buffer, ended }: Cursor): boolean {
  return buffer.length === 0 && !ended;
}

function nextOf(cursors: ReadonlySet<Cursor>, backward: boolean): Cursor | undefined {
  const rank = ({ buffer: [next] }: Cursor): number => (next?.timestamp ?? 0) * (backward ? -1 : 1);
  return [...cursors].filter(({ buffer }) => buffer.length > 0).sort((a, b) => rank(a) - rank(b))[0];
}
