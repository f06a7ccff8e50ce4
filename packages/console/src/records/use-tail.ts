import type { TopicDescription } from '@highwater/protocol/http';
import { useEffect, useRef, useState } from 'preact/hooks';
import { ApiError } from '../api/error.ts';
import { useCell } from '../state/cell.ts';
import { visible } from '../state/visible.ts';
import { follow } from './follow.ts';
import type { RecordPage } from './read-page.ts';
import type { Preview } from './record.ts';

export const TAIL_RECORDS = 100;
const PAINT_MS = 250;
const RECONNECT_MS = 1000;
/** How long the page says that it skipped records. */
const SKIPPING_SHOWN_MS = 5000;

export interface Tail {
  /** The records, the newest first. They are undefined until there is something to show. */
  readonly records?: readonly Preview[] | undefined;
  readonly faults?: readonly string[];
  readonly state: 'connecting' | 'live' | 'skipping' | 'failed';
  readonly error?: ApiError | undefined;
}

interface TailOptions {
  readonly topic: TopicDescription;
  readonly partition: number | undefined;
  readonly paused: boolean;
  readNewest(signal: AbortSignal): Promise<RecordPage>;
}

/**
 * Keeps the newest records current. After any break it starts again from the newest, so it never works through a
 * backlog, and the list has no hidden hole.
 */
export function useTail({ topic, partition, paused, readNewest }: TailOptions): Tail {
  const [tail, setTail] = useState<Tail>({ state: 'connecting' });
  const latestRead = useRef(readNewest);
  latestRead.current = readNewest;
  const active = useCell(visible) && !paused;
  // The newest records leave out the partitions with no leader, so they are read again when that changes.
  const readable = topic.partitions.filter(({ highWatermark }) => highWatermark !== null).length;

  useEffect(() => {
    if (!active) return;
    let attempt = new AbortController();
    let stopped = false;
    let retry: number | undefined;
    let skippedMs = -Infinity;
    let arrived: Preview[] = [];
    let newest: RecordPage | undefined;
    let painted: Tail['state'] | undefined;

    const painter = setInterval(() => {
      const state = performance.now() - skippedMs < SKIPPING_SHOWN_MS ? 'skipping' : 'live';
      if (!newest || painted === state) return;
      const page = newest;
      const added = arrived.filter((record) => isAfter(page, record)).reverse();
      painted = state;
      setTail({ records: [...added, ...page.records].slice(0, TAIL_RECORDS), faults: page.faults, state });
    }, PAINT_MS);

    function onRecord(record: Preview): void {
      if (arrived.push(record) > 2 * TAIL_RECORDS) arrived = arrived.slice(-TAIL_RECORDS);
      painted = undefined;
    }

    async function connect(): Promise<void> {
      attempt = new AbortController();
      const { signal } = attempt;
      [arrived, newest, painted] = [[], undefined, undefined];
      try {
        await new Promise<void>((resolve, reject) => {
          let reading: Promise<void> | undefined;
          const onOpen = (): void => {
            reading = latestRead.current(signal).then((page) => {
              if (!signal.aborted) newest = page;
            }, reject);
          };
          follow(topic, partition, { onOpen, onRecord }, signal).then(() => resolve(reading), reject);
        });
        skippedMs = performance.now();
      } catch (thrown) {
        if (stopped) return;
        const error = thrown instanceof ApiError ? thrown : new ApiError(0, '', 'The connection was lost.');
        attempt.abort();
        newest = undefined;
        setTail(({ records }) => ({ records, error, state: error.isTransient ? 'connecting' : 'failed' }));
        if (!error.isTransient) return;
      }
      if (!stopped) retry = setTimeout(connect, RECONNECT_MS);
    }

    void connect();
    return () => {
      stopped = true;
      attempt.abort();
      clearTimeout(retry);
      clearInterval(painter);
    };
  }, [active, readable]);
  return tail;
}

/** The newest records are read after the stream opens, so the two overlap. */
function isAfter({ records }: RecordPage, { partition, offset }: Preview): boolean {
  return offset > (records.find((record) => record.partition === partition)?.offset ?? -1);
}
