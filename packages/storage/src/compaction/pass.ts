import {
  BATCH_ATTRIBUTE,
  BATCH_FIELD,
  type BatchHeader,
  iterateRecords,
  type Marker,
  readMarker,
  rebuildBatch,
  type StoredRecord,
  sealBatch,
  writeInt64,
} from '@highwater/protocol';
import { CpuThrottle } from '@highwater/runtime';
import { LogDamagedError } from '../errors.ts';
import type { LogKeeper } from '../log/log-keeper.ts';
import type { LogServices, LogState } from '../log/log-state.ts';
import { addToDigest } from '../segment/digest.ts';
import type { Segment } from '../segment/segment.ts';
import { Pacer } from '../tasks/pacer.ts';
import { addMark, type CleanPoint } from './clean-point.ts';
import { Drafts } from './drafts.ts';
import { KeyMap } from './key-map.ts';
import type { Plan } from './plan.ts';
import { TransactionCleaner } from './transaction-cleaner.ts';

/** A pass swaps its drafts in as it goes, which bounds the disk that it needs and the work that it can lose. */
const STRETCH_BYTES = 256 << 20;
const STRETCH_SEGMENTS = 16;
/** Each swap writes a snapshot, which must stay a small share of the work. */
const STRETCH_BYTES_PER_SNAPSHOT_BYTE = 4;
/** A stretch's last segment joins the next stretch too if it is this small a part of one, to be merged. */
const CARRIED_SHARE = 1 / 8;

export interface PassContext {
  readonly services: LogServices;
  readonly state: LogState;
  readonly keeper: LogKeeper;
  isWanted(): boolean;
}

interface Verdict {
  /** One for each record of a batch. */
  readonly keeps: readonly boolean[];
  /** Of those that are kept. */
  readonly maxTimestampMs: number;
}

interface Kept {
  readonly bytes: Buffer;
  /** Otherwise it stays only if a segment ends with it. */
  readonly isNeeded: boolean;
}

function applyVerdict(batch: Buffer, records: Buffer, { keeps, maxTimestampMs }: Verdict): Buffer {
  let index = 0;
  const rebuilt = rebuildBatch(batch, () => keeps[index++] as boolean, records);
  if (keeps.includes(true)) {
    // The time index is made from this field, and Kafka's tools check it against the records.
    writeInt64(rebuilt, BATCH_FIELD.maxTimestamp, maxTimestampMs);
    sealBatch(rebuilt);
  }
  return rebuilt;
}

/** The log changed under a step. */
class Interrupted extends Error {}

/**
 * Maps the new keys, then rewrites the log from its oldest segment on. In that order, no tombstone
 * goes before the records that it deletes.
 */
export class Pass {
  readonly #context: PassContext;
  readonly #state: LogState;
  readonly #plan: Plan;
  readonly #pacer: Pacer;
  readonly #lane: CpuThrottle;
  readonly #keys: KeyMap;
  readonly #transactions: TransactionCleaner;
  readonly #rewinds: number;
  #removals = 0;
  /** Records from here on are left alone. It is lowered if the map fills up. */
  #endOffset: number;
  #mappedOffset: number;
  #cleanedOffset = 0;
  #tombstoneHorizon = 0;
  #keptNewTombstone = false;

  constructor(context: PassContext, plan: Plan) {
    const { clock, maxCompactionKeys } = context.services;
    this.#context = context;
    this.#state = context.state;
    this.#plan = plan;
    this.#pacer = new Pacer(clock);
    this.#lane = CpuThrottle.of(clock);
    this.#keys = new KeyMap(Math.min(maxCompactionKeys, plan.endOffset - plan.dirtyOffset));
    this.#transactions = new TransactionCleaner(context.state, context.state.time.nowMs());
    this.#rewinds = context.state.rewinds;
    this.#endOffset = plan.endOffset;
    this.#mappedOffset = plan.dirtyOffset;
  }

  get overflowed(): boolean {
    return this.#endOffset < this.#plan.endOffset;
  }

  /** After retention it goes on from where it was. A truncation or reset ends it, since the map may be wrong. */
  async run(): Promise<void> {
    const state = this.#state;
    while (
      this.#cleanedOffset < this.#endOffset &&
      this.#rewinds === state.rewinds &&
      this.#context.isWanted()
    ) {
      this.#removals = state.removals;
      const drafts = new Drafts(state);
      try {
        await this.#mapKeys();
        await this.#cleanStretch(drafts);
      } catch (error) {
        if (!(error instanceof Interrupted) && this.#removals === state.removals) throw error;
      } finally {
        await drafts.discardUnused();
      }
    }
  }

  async #mapKeys(): Promise<void> {
    if (this.#mappedOffset >= this.#endOffset) return;
    for (const segment of this.#segmentsFrom(this.#mappedOffset)) {
      await this.#transactions.enter(segment);
      const entry = await segment.lookUp((index) => index.entryBelow(this.#mappedOffset));
      for await (const { header, load } of segment.scan(entry)) {
        this.#checkUndisturbed();
        if (this.#pacer.isDue) await this.#pacer.rest();
        if (header.lastOffset < this.#mappedOffset) continue;
        // Neither may shadow a committed record.
        if (header.attributes & BATCH_ATTRIBUTE.control || this.#transactions.isAborted(header)) continue;
        for (const { key, offset } of await this.#recordsOf(await load())) {
          if (key && offset >= this.#mappedOffset && !this.#keys.put(key, offset)) {
            this.#endOffset = offset;
            this.#mappedOffset = offset;
            return;
          }
          if (this.#pacer.isDue) await this.#pacer.rest();
        }
        this.#mappedOffset = header.lastOffset + 1;
      }
    }
    this.#mappedOffset = this.#endOffset;
  }

  async #cleanStretch(drafts: Drafts): Promise<void> {
    const { keeper } = this.#context;
    const stretchBytes = Math.max(
      Math.min(STRETCH_BYTES, STRETCH_SEGMENTS * this.#state.config.segmentBytes),
      STRETCH_BYTES_PER_SNAPSHOT_BYTE * keeper.snapshotBytes,
    );
    let cleanedOffset = this.#endOffset;
    let readBytes = 0;
    for (const segment of this.#segmentsFrom(this.#cleanedOffset)) {
      if (readBytes >= stretchBytes) {
        cleanedOffset = segment.baseOffset;
        break;
      }
      await this.#cleanSegment(segment, drafts);
      readBytes += segment.sizeBytes;
    }
    const replacements = await drafts.finish();
    this.#checkUndisturbed();

    const isLast = cleanedOffset === this.#endOffset;
    const cleanPoint = isLast ? this.#nextCleanPoint() : this.#state.cleanPoint;
    const swap = { replacements, cleanPoint, tombstoneHorizon: this.#tombstoneHorizon };
    if (replacements.length > 0) {
      if (!(await keeper.swap(swap, this.#removals))) return;
    } else if (isLast) keeper.setCleanPoint(cleanPoint);

    const last = this.#state.segments.findLast(({ baseOffset }) => baseOffset < cleanedOffset);
    const isCarried = !isLast && last && last.sizeBytes <= CARRIED_SHARE * stretchBytes;
    this.#cleanedOffset = isCarried ? last.baseOffset : cleanedOffset;
  }

  async #cleanSegment(segment: Segment, drafts: Drafts): Promise<void> {
    this.#checkUndisturbed();
    const state = this.#state;
    const startDigest = state.segments[state.segments.indexOf(segment) - 1]?.digest ?? state.startDigest;
    let digest = startDigest;
    drafts.begin(segment, (segment.digest - startDigest) | 0);
    await this.#transactions.enter(segment);
    for await (const { header, load } of segment.scan()) {
      this.#checkUndisturbed();
      digest = addToDigest(digest, header);
      const batch = await load();
      const isLast = header.lastOffset + 1 === segment.endOffset;
      const marker = readMarker(header, batch);
      let kept: Kept | undefined = { bytes: batch, isNeeded: true };
      if (header.baseOffset < this.#endOffset)
        kept = marker
          ? this.#cleanMarker(header, marker, batch, isLast)
          : await this.#cleanRecords(header, batch, isLast);
      if (kept) drafts.add(kept.bytes, { isChanged: kept.bytes !== batch, isNeeded: kept.isNeeded });
      else drafts.drop();
      if (drafts.isFull) await drafts.flush();
      if (this.#pacer.isDue) await this.#pacer.rest();
    }
    // A wrong offset next to a gap passes every other check, and a rewrite would vouch for it.
    if (digest !== segment.digest)
      throw new LogDamagedError(segment.file.path, "a batch's offset is not what was synced");
    await drafts.end();
  }

  async #cleanRecords(header: BatchHeader, batch: Buffer, isLast: boolean): Promise<Kept | undefined> {
    const verdict = await this.#judge(batch, this.#transactions.isAborted(header));
    const hasRecords = verdict.keeps.includes(true);
    if (hasRecords) this.#transactions.noteKept(header);
    const isNeeded = hasRecords || this.#isNeededEmpty(header);
    if (!isNeeded && !isLast) return undefined;
    if (!verdict.keeps.includes(false)) return { bytes: batch, isNeeded };
    return {
      bytes: await this.#lane.expand(batch, (records) => applyVerdict(batch, records, verdict)),
      isNeeded,
    };
  }

  #recordsOf(batch: Buffer): Promise<Iterable<StoredRecord>> {
    return this.#lane.expand(batch, (records) => iterateRecords(batch, records));
  }

  /** A marker is never emptied: it stays whole, or goes. */
  #cleanMarker(header: BatchHeader, marker: Marker, batch: Buffer, isLast: boolean): Kept | undefined {
    const horizon = this.#transactions.horizonWithout(header, marker);
    if (horizon === undefined || isLast || this.#isNeededEmpty(header))
      return { bytes: this.#transactions.review(header, marker, batch), isNeeded: true };
    this.#tombstoneHorizon = Math.max(this.#tombstoneHorizon, horizon);
    return undefined;
  }

  /** Decides in slices, since one batch can hold very many records. */
  async #judge(batch: Buffer, isAborted: boolean): Promise<Verdict> {
    const keeps: boolean[] = [];
    let maxTimestampMs = -1;
    for (const record of await this.#recordsOf(batch)) {
      const isKept = !isAborted && this.#keeps(record);
      keeps.push(isKept);
      if (isKept) maxTimestampMs = Math.max(maxTimestampMs, record.timestampMs);
      if (this.#pacer.isDue) await this.#pacer.rest();
    }
    return { keeps, maxTimestampMs };
  }

  #keeps({ offset, key, value }: StoredRecord): boolean {
    const { dirtyOffset, endOffset, expiredOffset } = this.#plan;
    // A record with no key dates from before the topic was compacted, and no later record replaces it.
    if (offset >= this.#endOffset || !key) return true;
    if (dirtyOffset < endOffset && this.#keys.lastOffsetOf(key) > offset) return false;
    if (value) return true;
    if (offset >= dirtyOffset) this.#keptNewTombstone = true;
    if (offset >= expiredOffset) return true;
    this.#tombstoneHorizon = Math.max(this.#tombstoneHorizon, offset + 1);
    return false;
  }

  /** From batch headers alone, a replica that refills must learn the producers and where each epoch starts. */
  #isNeededEmpty(header: BatchHeader): boolean {
    const state = this.#state;
    return (
      state.epochAt(header.baseOffset - 1) !== header.leaderEpoch ||
      state.producers.needs(header, state.highWatermark)
    );
  }

  #nextCleanPoint(): CleanPoint {
    const nowMs = this.#state.time.nowMs();
    const { offset, marks } = this.#state.cleanPoint;
    const waiting = marks.filter(([markOffset]) => markOffset > this.#plan.expiredOffset);
    return {
      offset: Math.max(offset, this.#endOffset),
      marks: this.#keptNewTombstone ? addMark(waiting, [this.#endOffset, nowMs]) : waiting,
    };
  }

  #segmentsFrom(offset: number): Segment[] {
    return this.#state.segments.filter(
      ({ baseOffset, endOffset }) =>
        (baseOffset >= offset || endOffset > offset) && baseOffset < this.#endOffset,
    );
  }

  #checkUndisturbed(): void {
    if (this.#removals !== this.#state.removals || !this.#context.isWanted()) throw new Interrupted();
  }
}
