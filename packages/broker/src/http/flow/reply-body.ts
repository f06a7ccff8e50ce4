import { Readable } from 'node:stream';
import { type Clock, yieldToEventLoop } from '@highwater/runtime';
import { type Progress, STEP_BYTES } from '../../memory/stalls.ts';

/** A record that is rendered only as its client takes it. */
export interface LargeRecord {
  /** The position in the reply's `bytes` at which the record belongs. */
  readonly at: number;
  /** The memory that the record keeps alive, which other records may share. */
  readonly source: ArrayBufferLike;
  readonly pieces: Iterable<Buffer>;
}

/** A rendered reply: its bytes, and the large records that go between them as it is sent. */
export interface ReplyBody {
  readonly bytes: Buffer;
  readonly largeRecords: readonly LargeRecord[];
  /** Whether another client is sent the very same `bytes`. */
  readonly isShared?: boolean | undefined;
}

/** The memory that a reply keeps alive until it has been sent. */
export function heldBytesOf({ bytes, largeRecords }: ReplyBody): number {
  if (largeRecords.length === 0) return bytes.length;
  const sources = new Set(largeRecords.map(({ source }) => source));
  return [...sources].reduce((sum, { byteLength }) => sum + byteLength, bytes.length);
}

/** Yields the body in steps, since one large write would show no progress until it was done. */
export async function* stepsOf(body: ReplyBody, progress: Progress, clock: Clock): AsyncGenerator<Buffer> {
  let start = 0;
  for (const { at, pieces } of body.largeRecords) {
    yield* slices(body.bytes.subarray(start, at), progress);
    start = at;
    for (const piece of pieces) {
      if (piece.length > 0) yield piece;
      // An empty piece means that the broker was checking the record, and that time is not the client's stall.
      progress.moved(piece.length || STEP_BYTES);
      // A fast client would otherwise keep the event loop to itself.
      await yieldToEventLoop(clock);
    }
  }
  yield* slices(body.bytes.subarray(start), progress);
}

/**
 * The steps as a stream, which lets go of the body when it closes. An idle connection keeps its last reply's stream, and
 * V8 keeps the arguments of a generator that has ended.
 */
export function streamOf(body: ReplyBody, progress: Progress, clock: Clock): Readable {
  let steps: AsyncGenerator<Buffer> | undefined = stepsOf(body, progress, clock);
  const next = (): Promise<IteratorResult<Buffer>> =>
    steps?.next() ?? Promise.resolve({ done: true, value: undefined });
  return Readable.from({ [Symbol.asyncIterator]: () => ({ next }) }, { highWaterMark: 1 }).once(
    'close',
    () => {
      steps = undefined;
    },
  );
}

function* slices(bytes: Buffer, progress: Progress): Generator<Buffer> {
  for (let at = 0; at < bytes.length; at += STEP_BYTES) {
    yield bytes.subarray(at, at + STEP_BYTES);
    progress.moved(STEP_BYTES);
  }
}
