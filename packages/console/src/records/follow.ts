import type { TopicDescription } from '@highwater/protocol/http';
import { createParser } from 'eventsource-parser';
import { readerOf } from '../api/endpoints.ts';
import { errorOf } from '../api/error.ts';
import { open, path } from '../api/request.ts';
import { charactersIn, type Preview, previewOf, type Read } from './record.ts';

/** The most that the page takes from a broker in a second. */
const MAX_PER_SECOND = { records: 5000, characters: 4 * 1024 * 1024 };
/** A stream that is silent for three of the broker's keep-alive periods counts as lost. */
const MAX_SILENCE_MS = 45_000;
const WAIT_MS = 5000;
/** The pause between reads keeps a busy partition from being read a record at a time. */
const READ_PAUSE_MS = 100;

export interface Follower {
  /** Called once new records are sure to be noticed. */
  onOpen(): void;
  onRecord(record: Preview): void;
}

/**
 * Passes on a topic's new records, or one partition's. Resolves only if they come too fast, and rejects on a failure.
 */
export function follow(
  topic: TopicDescription,
  partition: number | undefined,
  to: Follower,
  signal: AbortSignal,
): Promise<void> {
  return partition === undefined
    ? followTopic(topic.name, to, signal)
    : followPartition(readerOf(topic, signal), partition, to);
}

/** Reads the topic's event stream with `fetch`, since an `EventSource` cannot send a login. */
async function followTopic(name: string, to: Follower, signal: AbortSignal): Promise<void> {
  const hangUp = new AbortController();
  const watch = (): number => setTimeout(() => hangUp.abort(), MAX_SILENCE_MS);
  const isTooFast = speedLimit();
  let tooFast = false;
  const parser = createParser({
    onEvent({ event = 'message', data }) {
      if (event === 'problem') throw errorOf(JSON.parse(data));
      if (event !== 'message') return;
      to.onRecord(previewOf(JSON.parse(data)));
      tooFast ||= isTooFast(1, data.length);
    },
  });
  let watchdog = watch();
  try {
    const { body } = await open(path('topics', name, 'stream'), {
      query: { from: 'latest', valueFormat: 'text' },
      signal: AbortSignal.any([signal, hangUp.signal]),
    });
    to.onOpen();
    const reader = (body as NonNullable<typeof body>).pipeThrough(new TextDecoderStream()).getReader();
    while (!tooFast) {
      const { done, value } = await reader.read();
      if (done) throw new Error('The broker ended the stream.');
      clearTimeout(watchdog);
      watchdog = watch();
      parser.feed(value);
    }
  } finally {
    clearTimeout(watchdog);
    hangUp.abort();
  }
}

/** Follows one partition with reads that wait, since the event stream would send the other partitions too. */
async function followPartition(read: Read, partition: number, to: Follower): Promise<void> {
  let { nextOffset: offset } = await read(partition, { offset: 'latest', maxRecords: 1 });
  to.onOpen();
  for (const isTooFast = speedLimit(); ; ) {
    const reply = await read(partition, { offset, waitMs: WAIT_MS, maxRecords: MAX_PER_SECOND.records });
    for (const record of reply.records) to.onRecord(previewOf(record));
    if (isTooFast(reply.records.length, charactersIn(reply))) return;
    offset = reply.nextOffset;
    await new Promise((resolve) => setTimeout(resolve, READ_PAUSE_MS));
  }
}

function speedLimit(): (records: number, characters: number) => boolean {
  let taken = { sinceMs: -Infinity, records: 0, characters: 0 };
  return (records, characters) => {
    if (performance.now() - taken.sinceMs > 1000)
      taken = { sinceMs: performance.now(), records: 0, characters: 0 };
    taken.records += records;
    taken.characters += characters;
    return taken.records >= MAX_PER_SECOND.records || taken.characters >= MAX_PER_SECOND.characters;
  };
}
