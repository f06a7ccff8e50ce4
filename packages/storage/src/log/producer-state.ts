import { addToSequence, type BatchHeader, HighwaterError } from '@highwater/protocol';
import { type Appended, FIRST_KEYED_EPOCH, type ProducerDescription } from '../contract.ts';

/** How many of a producer's last batches a retry may repeat. */
export const RETRY_WINDOW = 5;
/**
 * Uncommitted batches are remembered on top of the retry window, up to this total, so that a truncation needs no
 * scan.
 */
const MAX_BATCHES_PER_PRODUCER = 256;
/** At least this many producers of writes with an `Idempotency-Key` are remembered, and as many other producers. */
const MAX_PRODUCERS = 250_000;
/** Finding a map's oldest key is slow after many deletions, so producers are evicted in groups. */
const EVICTED_AT_ONCE = 500;

export type ProducerBatch = readonly [
  producerEpoch: number,
  baseSequence: number,
  baseOffset: number,
  lastOffset: number,
];

/**
 * One producer's state, as the snapshot stores it. It is never changed in place, so that a snapshot can be encoded in
 * time slices while appends go on.
 */
export type SavedProducer = readonly [
  id: number,
  appendedMs: number,
  /** Whether the producer had batches before these. */
  hasOlder: boolean,
  /** The producer's last batches, oldest first. There is at least one. */
  batches: readonly ProducerBatch[],
];

export function producerBatchOf(header: BatchHeader): ProducerBatch | undefined {
  if (header.producerId < 0 || header.baseSequence < 0) return undefined;
  return [header.producerEpoch, header.baseSequence, header.baseOffset, header.lastOffset];
}

function nextSequence([, baseSequence, baseOffset, lastOffset]: ProducerBatch): number {
  return addToSequence(baseSequence, lastOffset - baseOffset + 1);
}

function endingBelow(batches: readonly ProducerBatch[], offset: number): ProducerBatch[] {
  return batches.filter(([, , , lastOffset]) => lastOffset < offset);
}

/** Drops the batches that are older than the producer's last five committed ones, or exceed the limit. */
function withoutUnneeded(producer: SavedProducer, highWatermark: number): SavedProducer {
  const batches = producer[3];
  let count = Math.max(0, batches.length - MAX_BATCHES_PER_PRODUCER);
  while ((batches[count + RETRY_WINDOW]?.[3] ?? highWatermark) < highWatermark) count++;
  return count === 0 ? producer : [producer[0], producer[1], true, batches.slice(count)];
}

function isKeyed([, , , batches]: SavedProducer): boolean {
  return (batches.at(-1) as ProducerBatch)[0] >= FIRST_KEYED_EPOCH;
}

/** The ids of the producers that have a transaction open, and so must not be forgotten. */
type OpenTransactions = Pick<ReadonlySet<number>, 'has'>;

export function describeProducer([producerId, appendedMs, , batches]: SavedProducer): ProducerDescription {
  const [producerEpoch, baseSequence, baseOffset, lastOffset] = batches.at(-1) as ProducerBatch;
  const lastSequence = addToSequence(baseSequence, lastOffset - baseOffset);
  return { producerId, producerEpoch, lastSequence, appendedMs };
}

/** The last batches of each idempotent producer of one partition, like Kafka's `ProducerStateManager` (KIP-98). */
export class ProducerState {
  /** The map is in the order of the producers' last appends. */
  readonly #producers = new Map<number, SavedProducer>();
  #keyedCount = 0;

  constructor(saved: readonly SavedProducer[] = []) {
    for (const producer of saved) this.#put(producer);
  }

  get(producerId: number): SavedProducer | undefined {
    return this.#producers.get(producerId);
  }

  saveAll(): SavedProducer[] {
    return [...this.#producers.values()];
  }

  /** Returns the producers with only their batches that end below the offset. */
  save(endOffset: number): SavedProducer[] {
    const saved: SavedProducer[] = [];
    for (const [id, appendedMs, hasOlder, batches] of this.#producers.values()) {
      const kept = endingBelow(batches, endOffset);
      if (kept.length > 0) saved.push([id, appendedMs, hasOlder, kept]);
    }
    return saved;
  }

  /** Whether a committed batch is one of its producer's last five, or could be after a truncation. */
  needs({ producerId, baseOffset }: BatchHeader, highWatermark: number): boolean {
    const batches = this.#producers.get(producerId)?.[3];
    if (!batches) return false;
    const committed = endingBelow(batches, highWatermark);
    // Uncommitted batches have pushed committed ones out of the list.
    if (committed.length < RETRY_WINDOW && batches.length === MAX_BATCHES_PER_PRODUCER) return true;
    return committed.slice(-RETRY_WINDOW).some((batch) => batch[2] === baseOffset);
  }

  findDuplicate(header: BatchHeader): Appended | undefined {
    const batches = this.#producers.get(header.producerId)?.[3] ?? [];
    let later: ProducerBatch | undefined;
    for (let at = batches.length - 1; at >= Math.max(0, batches.length - RETRY_WINDOW); at--) {
      const batch = batches[at] as ProducerBatch;
      const [epoch, baseSequence, baseOffset, lastOffset] = batch;
      // A break in the sequence means that the producer expired on some leader and began again. Sequence numbers from
      // before the break may have been reused, so they prove nothing.
      if (epoch !== header.producerEpoch || (later && nextSequence(batch) !== later[1])) return undefined;
      if (
        baseSequence === header.baseSequence &&
        lastOffset - baseOffset === header.lastOffset - header.baseOffset
      )
        return { baseOffset, lastOffset, duplicate: true };
      later = batch;
    }
    return undefined;
  }

  /** Throws unless the batch may come next. An unknown producer may start anywhere. */
  checkOrder({ producerId, producerEpoch, baseSequence }: BatchHeader): void {
    if (producerId > Number.MAX_SAFE_INTEGER)
      throw new HighwaterError('INVALID_RECORD', 'A producer id may have at most 53 bits.');
    const last = this.#producers.get(producerId)?.[3].at(-1);
    if (!last) return;
    const [epoch] = last;
    if (producerEpoch < epoch)
      throw new HighwaterError(
        'INVALID_PRODUCER_EPOCH',
        `Producer ${producerId} sent epoch ${producerEpoch}, but has already used epoch ${epoch}.`,
      );
    const expected = producerEpoch > epoch ? 0 : nextSequence(last);
    if (baseSequence !== expected)
      throw new HighwaterError(
        'OUT_OF_ORDER_SEQUENCE_NUMBER',
        `Producer ${producerId} sent sequence ${baseSequence} where ${expected} comes next.`,
      );
  }

  add(header: BatchHeader, nowMs: number, highWatermark: number, open: OpenTransactions): void {
    const batch = producerBatchOf(header);
    if (!batch) return;
    const id = header.producerId;
    const known = this.#producers.get(id);
    const producer: SavedProducer = known
      ? withoutUnneeded([id, nowMs, known[2], [...known[3], batch]], highWatermark)
      : [id, nowMs, false, [batch]];
    if (known) this.#remove(known);
    this.#put(producer);
    const keyed = isKeyed(producer);
    if (this.#countOf(keyed) > MAX_PRODUCERS + EVICTED_AT_ONCE) this.#evictOldest(keyed, open);
  }

  /** Forgets the producers that have not appended since the time. */
  expire(beforeMs: number, highWatermark: number, open: OpenTransactions): void {
    for (const producer of this.#producers.values()) {
      const [id, appendedMs, , batches] = producer;
      // A batch that is not committed has had no answer yet, so its retry is still to come.
      if (appendedMs < beforeMs && (batches.at(-1) as ProducerBatch)[3] < highWatermark && !open.has(id))
        this.#remove(producer);
      else if (batches.length > RETRY_WINDOW)
        this.#producers.set(id, withoutUnneeded(producer, highWatermark));
    }
  }

  /** The producers whose last batches below `endOffset` have to be looked up in the log. */
  lackingBelow(endOffset: number): number[] {
    const ids: number[] = [];
    for (const [id, , hasOlder, batches] of this.#producers.values()) {
      const keptCount = endingBelow(batches, endOffset).length;
      if (hasOlder && keptCount < Math.min(batches.length, RETRY_WINDOW)) ids.push(id);
    }
    return ids;
  }

  /** `found` holds the batches that the log has from `startOffset` on, for the producers that `lackingBelow` named. */
  truncateTo(endOffset: number, startOffset: number, found: ReadonlyMap<number, ProducerBatch[]>): void {
    for (const producer of this.#producers.values()) {
      const [id, appendedMs, hasOlder, batches] = producer;
      if ((batches.at(-1) as ProducerBatch)[3] < endOffset) continue;
      const inLog = found.get(id);
      const kept = inLog
        ? [...endingBelow(batches, startOffset), ...inLog].slice(-RETRY_WINDOW)
        : endingBelow(batches, endOffset);
      if (kept.length === 0) this.#remove(producer);
      else this.#put([id, appendedMs, hasOlder, kept]);
    }
  }

  #put(producer: SavedProducer): void {
    const known = this.#producers.get(producer[0]);
    if (known && isKeyed(known)) this.#keyedCount--;
    if (isKeyed(producer)) this.#keyedCount++;
    this.#producers.set(producer[0], producer);
  }

  #remove(producer: SavedProducer): void {
    if (isKeyed(producer)) this.#keyedCount--;
    this.#producers.delete(producer[0]);
  }

  #countOf(keyed: boolean): number {
    return keyed ? this.#keyedCount : this.#producers.size - this.#keyedCount;
  }

  #evictOldest(keyed: boolean, open: OpenTransactions): void {
    for (const producer of this.#producers.values()) {
      if (this.#countOf(keyed) <= MAX_PRODUCERS) return;
      if (isKeyed(producer) === keyed && !open.has(producer[0])) this.#remove(producer);
    }
  }
}
