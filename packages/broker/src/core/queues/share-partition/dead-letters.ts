import {
  BatchBuilder,
  HighwaterError,
  iterateRecords,
  offsetAfter,
  readBatchHeader,
  splitBatches,
} from '@highwater/protocol';
import { type Clock, type Logger, type Random, rateLimitedWarning, sleep } from '@highwater/runtime';
import { FIRST_KEYED_EPOCH, type PartitionId } from '@highwater/storage';
import type { QueueSettings } from '../settings.ts';
import { toDeadLetter, toOriginalBatch } from './dead-letter-record.ts';
import { decodeLogged, loneRecord } from './records/chunk.ts';
import type { RecordSource } from './records/record-source.ts';
import type { QueueTraffic } from './settler.ts';
import { byOffset, type Death, type Entry, newEntry } from './state/entry.ts';
import type { DeadLetterBatch, DeadLetterProgress, DeadLetterSpan } from './store/state-record.ts';
import type { StateStore } from './store/state-store.ts';

const MAX_BATCH_RECORDS = 500;
const MAX_BATCH_BYTES = 512 * 1024;
const RETRY_DELAY_MS = 1000;

/** The topics that dead letters go to, wherever their leaders are. */
export interface DeadLetterTopics {
  /** Creates the topic if it is missing, and picks the partition for this share partition's letters. */
  open(name: string): Promise<PartitionId>;
  /** Resolves to the base offset once the batch is committed. */
  append(id: PartitionId, batch: Buffer): Promise<number>;
  /** Reads some whole batches from the offset or the log's start. There are none if the topic was deleted. */
  read(id: PartitionId, offset: number, untilOffset: number): Promise<Buffer>;
  isDeleted(topicId: string): boolean;
}

export interface DeadLetterHost {
  readonly id: PartitionId;
  readonly clock: Clock;
  readonly random: Random;
  readonly logger: Logger;
  readonly settings: QueueSettings;
  readonly traffic: QueueTraffic;
  readonly deadLetterTopics: DeadLetterTopics;
}

/**
 * Writes a share partition's dying records to the dead-letter topic, and brings them back on request.
 *
 * Each batch is an idempotent producer's, with an epoch of its own. The epoch, the batch's records and its partition are
 * committed before the write. So the next leader sends the same batch again, and it is stored once.
 */
export class DeadLetters {
  /** How many letters have been brought back since the share partition was loaded. */
  redrivenCount = 0;
  /** How many were to be brought back in that time, but were no longer in their topic. */
  missingCount = 0;
  readonly #host: DeadLetterHost;
  readonly #source: RecordSource;
  readonly #store: StateStore;
  readonly #warn: (fields: object) => void;

  constructor(host: DeadLetterHost, source: RecordSource, store: StateStore) {
    this.#host = host;
    this.#source = source;
    this.#store = store;
    this.#warn = rateLimitedWarning(host.logger, host.clock, 'a queue cannot reach its dead-letter topic');
  }

  /** The letters that are written or about to be, without those that are on their way back. */
  get deadCount(): number {
    return this.#store.state.dying.size + this.#countSpans(undefined);
  }

  get redrivingCount(): number {
    return this.#countSpans(true);
  }

  /** Marks the letters so far as on their way back. One that dies again joins a later span, and so stays dead. */
  beginRedrive(): void {
    this.#update({ spans: this.#liveSpans.map((span) => ({ ...span, isRedriving: true })) });
  }

  /** Starts one bounded step, or returns undefined if there is nothing to do. Run one step at a time. */
  step(): Promise<void> | undefined {
    const { state, deadLetters } = this.#store;
    if (state.dying.size > 0) return this.#send();
    const [span] = deadLetters.spans;
    return span?.isRedriving && !state.isClogged ? this.#bringBack(span) : undefined;
  }

  get #liveSpans(): DeadLetterSpan[] {
    return this.#store.deadLetters.spans.filter(
      ({ topicId }) => !this.#host.deadLetterTopics.isDeleted(topicId),
    );
  }

  #countSpans(isRedriving: true | undefined): number {
    return this.#liveSpans.reduce(
      (sum, span) => sum + (span.isRedriving === isRedriving ? span.count : 0),
      0,
    );
  }

  #update(change: Partial<DeadLetterProgress>): void {
    this.#store.deadLetters = { ...this.#store.deadLetters, ...change };
  }

  async #send(): Promise<void> {
    const { id, clock, settings, traffic, deadLetterTopics } = this.#host;
    const { state } = this.#store;
    const known = this.#store.deadLetters.sending;
    const sending =
      known && !deadLetterTopics.isDeleted(known.target.topicId) ? known : await this.#chooseBatch();
    if (!sending) return;
    await this.#store.commit();
    const { producerId, producerEpoch } = this.#store.deadLetters;
    const entries = sending.offsets.map((offset) => state.entries.get(offset) as Entry);
    const builder = new BatchBuilder();
    const origin = { queue: settings.name, topic: id.topic, partition: id.partition };
    for (const [index, record] of (await this.#source.find(entries, Number.POSITIVE_INFINITY)).entries()) {
      const { attempts, death } = entries[index] as Entry;
      const facts = { ...origin, ...(death as Death), attempts };
      if (record) builder.add(toDeadLetter(decodeLogged(record), facts, clock.wallMs()));
    }
    const count = builder.recordCount;
    if (count > 0) {
      const batch = builder.build({ producerId, producerEpoch, baseSequence: 0 });
      const fromOffset = await deadLetterTopics.append(sending.target, batch).catch((error: unknown) => {
        if (isSequenceFault(error)) this.#update({ sending: undefined });
        return this.#pause(error);
      });
      if (fromOffset === undefined) return;
      this.#addSpan({ ...sending.target, producerId, fromOffset, toOffset: fromOffset + count, count });
    }
    traffic.deadLettered += count;
    for (const entry of entries) state.remove(entry);
    this.#update({ sending: undefined });
    await this.#store.commit();
  }

  /** Resolves to undefined, after a pause, if the dead-letter topic cannot be created. */
  async #chooseBatch(): Promise<DeadLetterBatch | undefined> {
    const { settings, random, deadLetterTopics } = this.#host;
    const target = await deadLetterTopics.open(settings.deadLetterTopic).catch((error) => this.#pause(error));
    if (!target) return undefined;
    const candidates = [...this.#store.state.dying].slice(0, MAX_BATCH_RECORDS).sort(byOffset);
    const { length } = await this.#source.find(candidates, MAX_BATCH_BYTES);
    const sending = { target, offsets: candidates.slice(0, length).map(({ offset }) => offset) };
    const { producerId, producerEpoch } = this.#store.deadLetters;
    const isSpent = producerEpoch + 1 === FIRST_KEYED_EPOCH;
    this.#update({
      producerId: isSpent ? random.integer() : producerId,
      producerEpoch: isSpent ? 0 : producerEpoch + 1,
      sending,
    });
    return sending;
  }

  #addSpan(span: DeadLetterSpan): void {
    const spans = this.#liveSpans;
    const last = spans.at(-1);
    const isSameStream =
      last?.topicId === span.topicId &&
      last.partition === span.partition &&
      last.producerId === span.producerId;
    if (!isSameStream || last.isRedriving) spans.push(span);
    else spans[spans.length - 1] = { ...last, toOffset: span.toOffset, count: last.count + span.count };
    this.#update({ spans });
  }

  /** The letters' return and the span's progress are one commit, so each letter comes back once. */
  async #bringBack(span: DeadLetterSpan): Promise<void> {
    const { clock, settings, deadLetterTopics } = this.#host;
    const { state, log } = this.#store;
    let batches: Buffer;
    try {
      batches = await deadLetterTopics.read(span, span.fromOffset, span.toOffset);
    } catch (error) {
      return this.#pause(error);
    }
    // `beginRedrive` may have copied the spans meanwhile, or dropped this one with its topic.
    const [current, ...others] = this.#store.deadLetters.spans;
    if (current?.topicId !== span.topicId) return;
    let count = span.count;
    for (const batch of splitBatches(batches)) {
      if (readBatchHeader(batch).producerId !== span.producerId) continue;
      for (const letter of iterateRecords(batch)) {
        count--;
        const original = toOriginalBatch(letter);
        if (!original) continue;
        const { offset, keyHash } = loneRecord(original, settings.orderByKey);
        if (offset >= state.scanOffset || state.entries.has(offset)) continue;
        state.admit(newEntry(offset, clock.wallMs(), keyHash, log.putBlob(original)));
        this.redrivenCount++;
      }
    }
    const fromOffset = batches.length > 0 ? offsetAfter(batches) : span.toOffset;
    // Each letter has an offset of its own, so those that the rest of the span has no room for are gone.
    const restCount = Math.max(0, Math.min(count, span.toOffset - fromOffset));
    this.missingCount += Math.max(0, count - restCount);
    const rest = restCount > 0 ? [{ ...span, fromOffset, count: restCount }] : [];
    this.#update({ spans: [...rest, ...others] });
    await this.#store.commit();
  }

  /** The records stay in the queue's state until the topic is back. */
  async #pause(error: unknown): Promise<undefined> {
    if (!(error instanceof HighwaterError)) throw error;
    const { settings, clock } = this.#host;
    this.#warn({ queue: settings.name, topic: settings.deadLetterTopic, cause: error.message });
    await sleep(clock, RETRY_DELAY_MS);
  }
}

/** The topic has another batch of this epoch or a later one, so the records need a new epoch. */
function isSequenceFault(error: unknown): boolean {
  const code = error instanceof HighwaterError && error.code;
  return code === 'OUT_OF_ORDER_SEQUENCE_NUMBER' || code === 'INVALID_PRODUCER_EPOCH';
}
