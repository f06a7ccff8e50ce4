import { messageOf } from '@highwater/protocol';
import type { DiskSpace } from '@highwater/storage';
import type { PartitionContext } from '../context.ts';

const DEFAULT_RESERVE_BYTES = 64 << 20;
const DEFAULT_RESERVE_SHARE = 0.05;
const MAX_UNMEASURED_BYTES = 4 << 20;
/** Other brokers may be filling the same disk, so each uses only this share of the room between two measurements. */
const UNMEASURED_SHARE = 1 / 8;
/** Appends resume with this share of the reserve to spare. */
const RESUME_SHARE = 1 / 4;
/**
 * How long appends stay refused after the disk refuses one. A quota or a lack of inodes does that despite free bytes.
 */
const EXHAUSTED_MS = 2000;

/**
 * How much of the reserve each kind of append must leave free. A `needed-copy` is an append by a follower that the high
 * watermark waits for. An `internal` append lets groups and queues get through their records, which frees space. The
 * last quarter is for metadata and snapshots.
 */
const SHARE_TO_LEAVE = { records: 1, 'needed-copy': 1 / 2, internal: 1 / 4 } as const;
export type Purpose = keyof typeof SHARE_TO_LEAVE;
const PURPOSES = Object.keys(SHARE_TO_LEAVE) as Purpose[];

export function describeFullDisks(brokerIds: readonly number[]): string {
  return (
    `The disk of broker ${brokerIds.join(' and of broker ')} is full. Free some space, delete a topic, or lower ` +
    'its retention.ms or retention.bytes. Writes then resume by themselves.'
  );
}

/** Refuses appends before the disk is entirely full, so that there is still room for the work that frees space. */
export class DiskReserve {
  readonly #context: PartitionContext;
  readonly #onChange: () => void;
  /** The purposes that are refused, each with the size of the append that did not fit. */
  readonly #refused = new Map<Purpose, number>();
  #unmeasuredBytesLeft = 0;
  #exhaustedUntilMs = 0;

  constructor(context: PartitionContext, onChange: () => void) {
    this.#context = context;
    this.#onChange = onChange;
  }

  refuses(purpose: Purpose): boolean {
    return this.#refused.has(purpose);
  }

  /** Whether an append may go ahead. */
  admit(purpose: Purpose, sizeBytes: number): boolean {
    if (this.#refused.has(purpose)) return false;
    this.#unmeasuredBytesLeft -= sizeBytes;
    if (this.#unmeasuredBytesLeft < 0) this.measure(purpose, sizeBytes);
    return !this.#refused.has(purpose);
  }

  /** Called when the disk itself has refused an append. */
  noteExhausted(): void {
    this.#exhaustedUntilMs = this.#context.clock.monotonicMs() + EXHAUSTED_MS;
    this.measure();
  }

  /**
   * Measures the free space. This runs at each review, and before an append that the last measurement does not cover.
   */
  measure(wantedFor: Purpose = 'records', appendBytes = 0): void {
    const { config, clock, logger, directory } = this.#context;
    const { freeBytes, totalBytes } = this.#space();
    const reserveBytes =
      config['log.dirs.min.free.bytes'] ??
      Math.floor(Math.min(DEFAULT_RESERVE_BYTES, DEFAULT_RESERVE_SHARE * totalBytes));
    const isExhausted = clock.monotonicMs() < this.#exhaustedUntilMs;
    const refusedBefore = this.#refused.size;
    let unmeasuredBytes = MAX_UNMEASURED_BYTES;
    for (const purpose of PURPOSES) {
      const roomBytes = freeBytes - SHARE_TO_LEAVE[purpose] * reserveBytes;
      // An append that is too large must not shut out the purposes that may use more of the reserve.
      const wantedBytes = SHARE_TO_LEAVE[purpose] >= SHARE_TO_LEAVE[wantedFor] ? appendBytes : 0;
      const refusedBytes = this.#refused.get(purpose);
      const neededBytes =
        refusedBytes === undefined
          ? wantedBytes
          : Math.max(wantedBytes, refusedBytes + RESUME_SHARE * reserveBytes);
      if (isExhausted || roomBytes < neededBytes) this.#refused.set(purpose, refusedBytes ?? wantedBytes);
      else {
        this.#refused.delete(purpose);
        unmeasuredBytes = Math.min(unmeasuredBytes, UNMEASURED_SHARE * (roomBytes - wantedBytes));
      }
    }
    this.#unmeasuredBytesLeft = unmeasuredBytes;
    if (this.#refused.size === refusedBefore) return;

    const fields = { path: directory.path, freeBytes, reserveBytes };
    if (refusedBefore === 0) logger.error(fields, 'the disk is full; refusing records until there is room');
    else if (this.#refused.size === 0) logger.info(fields, 'the disk has room again');
    // The call is deferred because an append may be in progress, and must not see its replica change.
    clock.defer(this.#onChange);
  }

  /** Space that cannot be measured counts as unlimited. A full disk then shows when an append fails. */
  #space(): DiskSpace {
    try {
      const space = this.#context.directory.measureSpace();
      if (space.totalBytes > 0) return space;
    } catch (error) {
      this.#context.logger.debug({ cause: messageOf(error) }, 'could not measure the free space');
    }
    return { freeBytes: Number.MAX_SAFE_INTEGER, totalBytes: 0 };
  }
}
