import { addToSequence, type BatchHeader, HighwaterError } from '@highwater/protocol';
import type { Appended } from '../contract.ts';

/** How many of a producer's last batches a retry may repeat. */
export const RETRY_WINDOW = 5;
/** Uncommitted batches are kept on top of those, so that truncating them needs no scan. */
const MAX_BATCHES_PER_PRODUCER = 256;
const MAX_PRODUCERS = 50_000;
/** Finding a map's oldest key is slow after many deletions, so the oldest go in groups. */
const EVICTED_AT_ONCE = 500;

export type ProducerBatch = readonly [
  producerEpoch: number,
  baseSequence: number,
  baseOffset: number,
  lastOffset: number,
];

interface Producer {
  appendedMs: number;
  /** Its last batches, oldest first, and never none. */
  batches: ProducerBatch[];
  /** Whether it had batches before these. */
  hasOlder: boolean;
}

export type SavedProducer = readonly [id: number, appendedMs: number, hasOlder: boolean, ProducerBatch[]];

export function producerBatchOf(header: BatchHeader): ProducerBatch | undefined {
  if (header.producerId < 0 || header.baseSequence < 0) return undefined;
  return [header.producerEpoch, header.baseSequence, header.baseOffset, header.lastOffset];
}

function nextSequence([, baseSequence, baseOffset, lastOffset]: ProducerBatch): number {
  return addToSequence(baseSequence, lastOffset - baseOffset + 1);
}

function endingBelow(batches: ProducerBatch[], offset: number): ProducerBatch[] {
  return batches.filter(([, , , lastOffset]) => lastOffset < offset);
}

function dropUnneeded(producer: Producer, highWatermark: number): void {
  const { batches } = producer;
  while (
    batches.length > MAX_BATCHES_PER_PRODUCER ||
    (batches[RETRY_WINDOW]?.[3] ?? highWatermark) < highWatermark
  ) {
    batches.shift();
    producer.hasOlder = true;
  }
}

/** The last batches of each idempotent producer of one partition. */
export class ProducerState {
  /** In the order of their last appends. */
  readonly #producers = new Map<number, Producer>();

  constructor(saved: readonly SavedProducer[] = []) {
    for (const [id, appendedMs, hasOlder, batches] of saved)
      this.#producers.set(id, { appendedMs, hasOlder, batches });
  }

  /** What is known of the batches below an offset. */
  save(endOffset: number): SavedProducer[] {
    const saved: SavedProducer[] = [];
    for (const [id, { appendedMs, hasOlder, batches }] of this.#producers) {
      const kept = endingBelow(batches, endOffset);
      if (kept.length > 0) saved.push([id, appendedMs, hasOlder, kept]);
    }
    return saved;
  }

  findDuplicate(header: BatchHeader): Appended | undefined {
    const batches = this.#producers.get(header.producerId)?.batches ?? [];
    let later: ProducerBatch | undefined;
    for (let at = batches.length - 1; at >= Math.max(0, batches.length - RETRY_WINDOW); at--) {
      const batch = batches[at] as ProducerBatch;
      const [epoch, baseSequence, baseOffset, lastOffset] = batch;
      // After a break, the producer had expired on some leader and began again: its numbers are reused.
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
    const last = this.#producers.get(producerId)?.batches.at(-1);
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

  add(header: BatchHeader, nowMs: number, highWatermark: number): void {
    const batch = producerBatchOf(header);
    if (!batch) return;
    let producer = this.#producers.get(header.producerId);
    if (producer) {
      this.#producers.delete(header.producerId);
      producer.appendedMs = nowMs;
      producer.batches.push(batch);
      dropUnneeded(producer, highWatermark);
    } else producer = { appendedMs: nowMs, batches: [batch], hasOlder: false };
    this.#producers.set(header.producerId, producer);
    if (this.#producers.size > MAX_PRODUCERS) this.#evictOldest();
  }

  /** Forgets the producers that have not appended since the time. */
  expire(beforeMs: number, highWatermark: number): void {
    for (const [id, producer] of this.#producers) {
      const [, , , lastOffset] = producer.batches.at(-1) as ProducerBatch;
      // A batch that is not committed has had no answer yet, so its retry is still to come.
      if (producer.appendedMs < beforeMs && lastOffset < highWatermark) this.#producers.delete(id);
      else dropUnneeded(producer, highWatermark);
    }
  }

  /** The producers whose last batches below `endOffset` have to be looked up in the log. */
  lackingBelow(endOffset: number): number[] {
    const ids: number[] = [];
    for (const [id, { batches, hasOlder }] of this.#producers) {
      const keptCount = endingBelow(batches, endOffset).length;
      if (hasOlder && keptCount < Math.min(batches.length, RETRY_WINDOW)) ids.push(id);
    }
    return ids;
  }

  /** `found` has what the log holds, from `startOffset` on, for the producers of `lackingBelow`. */
  truncateTo(endOffset: number, startOffset: number, found: ReadonlyMap<number, ProducerBatch[]>): void {
    for (const [id, producer] of this.#producers) {
      const inLog = found.get(id);
      producer.batches = inLog
        ? [...endingBelow(producer.batches, startOffset), ...inLog].slice(-RETRY_WINDOW)
        : endingBelow(producer.batches, endOffset);
      if (producer.batches.length === 0) this.#producers.delete(id);
    }
  }

  #evictOldest(): void {
    for (const id of this.#producers.keys()) {
      if (this.#producers.size <= MAX_PRODUCERS - EVICTED_AT_ONCE) return;
      this.#producers.delete(id);
    }
  }
}
