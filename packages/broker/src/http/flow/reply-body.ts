import type { Clock } from '@highwater/runtime';
import { type Hold, STEP_BYTES } from './lane.ts';

/** A record that is rendered only as its client takes it. */
export interface LargeRecord {
  /** Where it belongs in the reply's other bytes. */
  readonly at: number;
  /** The memory that it keeps alive, which other records may share. */
  readonly source: ArrayBufferLike;
  readonly pieces: Iterable<Buffer>;
}

export interface ReplyBody {
  readonly bytes: Buffer;
  readonly largeRecords: readonly LargeRecord[];
  /** Another client is sent the very same `bytes`. */
  readonly isShared?: boolean | undefined;
}

export function heldBytesOf({ bytes, largeRecords }: ReplyBody): number {
  if (largeRecords.length === 0) return bytes.length;
  const sources = new Set(largeRecords.map(({ source }) => source));
  return [...sources].reduce((sum, { byteLength }) => sum + byteLength, bytes.length);
}

/** The body in steps, since one large write would show no progress until it was done. */
export async function* stepsOf(body: ReplyBody, hold: Hold, clock: Clock): AsyncGenerator<Buffer> {
  let start = 0;
  for (const { at, pieces } of body.largeRecords) {
    yield* slices(body.bytes.subarray(start, at), hold);
    start = at;
    for (const piece of pieces) {
      if (piece.length > 0) yield piece;
      // The time that the broker spends on a check is not the client's stall.
      hold.moved(piece.length || STEP_BYTES);
      // A fast client would otherwise keep the event loop to itself.
      await new Promise<void>((resolve) => clock.defer(resolve));
    }
  }
  yield* slices(body.bytes.subarray(start), hold);
}

function* slices(bytes: Buffer, hold: Hold): Generator<Buffer> {
  for (let at = 0; at < bytes.length; at += STEP_BYTES) {
    yield bytes.subarray(at, at + STEP_BYTES);
    hold.moved(STEP_BYTES);
  }
}
