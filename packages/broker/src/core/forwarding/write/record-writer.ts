import { enforcesSchema, resolveTopicConfig, type TopicConfig } from '@highwater/config';
import type { TopicRecord } from '@highwater/metadata';
import { checkBatchSize, checkRecord, loneRecordBatchBytes, type WriteTarget } from '@highwater/protocol';
import { Notifier } from '@highwater/runtime';
import type { MemoryShare } from '../../../memory/pool.ts';
import type { TopicAdmin } from '../../admin/topic-admin.ts';
import type { Acks, RecordToWrite, WriteFailure, WriteIdentity, WriteResult } from '../../api.ts';
import { InvalidRecordError } from '../../invalid-record-error.ts';
import { throwUnlessRepeat, writeKeyUse } from '../../key-use.ts';
import { recordRulesOf } from '../../record-rules.ts';
import type { RecordAdmission } from '../../schemas/enforcement/record-admission.ts';
import type { ValuePreviewer } from '../../schemas/enforcement/value-previewer.ts';
import { checkUserTopicName, unknownPartition, unknownTopic } from '../router.ts';
import { destinationOf, type WriteContext } from './deliver.ts';
import { KeyedWriter } from './keyed-writer.ts';
import { PartitionSender, type PendingWrite } from './partition-sender.ts';
import { indexesByPartition, placeRecords } from './placement.ts';
import { writeSequenced } from './sequenced-write.ts';

/** Readers fetch whole batches, so writes are joined into batches of at most this size, even if a topic allows more. */
const MAX_JOINED_BATCH_BYTES = 1024 * 1024;
/** Roughly what a queued record costs in memory beyond its bytes. */
const RECORD_OVERHEAD_BYTES = 200;

/** What the writer keeps for a topic. The senders are indexed by partition. */
interface TopicState {
  topic: TopicRecord;
  config: TopicConfig;
  /** `acks=all` has its own senders, so that other writes never queue behind one that waits for followers. */
  readonly committing: PartitionSender[];
  readonly leaderOnly: PartitionSender[];
  /** The round-robin counter for records that have neither a partition nor a key. */
  counter: number;
}

export interface WritableTopic {
  readonly topic: TopicRecord;
  readonly roundRobin: { counter: number };
  readonly maxBatchBytes: number;
}

/**
 * Does for HTTP writes what `KafkaProducer` does in a Kafka client. It checks all the records of a write, picks
 * their partitions, and hands them to the partitions' senders.
 */
export class RecordWriter {
  readonly #context: WriteContext;
  readonly #admin: TopicAdmin;
  readonly #admission: RecordAdmission;
  readonly #keyed: KeyedWriter;
  readonly #topics = new Map<string, TopicState>();
  readonly #drained: Notifier;
  readonly #memory: MemoryShare;
  #pendingWriteCount = 0;

  constructor(context: WriteContext, admin: TopicAdmin, admission: RecordAdmission, memory: MemoryShare) {
    this.#admission = admission;
    this.#memory = memory;
    this.#context = context;
    this.#admin = admin;
    this.#keyed = new KeyedWriter(context);
    this.#drained = new Notifier(context.clock);
    const { metadata } = context;
    metadata.listen(() => {
      for (const [id, { topic }] of this.#topics)
        if (metadata.image.topics.get(topic.name)?.id !== id) this.#topics.delete(id);
    });
  }

  async write(
    name: string,
    records: readonly RecordToWrite[],
    acks: Acks,
    identity?: WriteIdentity,
    topicId?: string,
  ): Promise<WriteResult> {
    const { router, coordinator, forwarder } = this.#context;
    const topic =
      topicId === undefined
        ? (router.findTopic(name) ?? (await this.#autoCreate(name, records)))
        : router.topic(name, topicId);
    if (!enforcesSchema(topic)) return this.#writeAdmitted(topic, records, acks, identity);
    forwarder.noteWrite();
    const unlessRepeat =
      identity?.kind === 'key'
        ? (refusal: unknown) => throwUnlessRepeat(refusal, coordinator, writeKeyUse(identity, topic))
        : undefined;
    const admitted = await this.#admission.admit(topic, records, unlessRepeat);
    try {
      // The topic may have changed meanwhile.
      return await this.#writeAdmitted(router.topic(name, topic.id), admitted.records, acks, identity);
    } finally {
      admitted.release();
    }
  }

  async #writeAdmitted(
    topic: TopicRecord,
    records: readonly RecordToWrite[],
    acks: Acks,
    identity: WriteIdentity | undefined,
  ): Promise<WriteResult> {
    const { name } = topic;
    const state = this.#stateOf(topic);
    this.#context.forwarder.noteWrite();
    if (identity?.kind === 'key') {
      try {
        this.#check(name, records, topic.partition_count, state.config);
      } catch (error) {
        await throwUnlessRepeat(error, this.#context.coordinator, writeKeyUse(identity, topic));
      }
      return this.#keyed.write({ topic, records, identity, maxBatchBytes: joinedBatchBytes(state.config) });
    }
    const sizeBytes = this.#check(name, records, topic.partition_count, state.config);
    if (identity) {
      const maxBatchBytes = state.config['max.message.bytes'];
      return writeSequenced(this.#context, {
        topic,
        records,
        identity,
        awaitCommit: acks === 'all',
        maxBatchBytes,
      });
    }

    const partitions = placeRecords(records, topic.partition_count, state);
    const done = this.#enqueue(state, records, partitions, acks === 'all');
    if (acks !== 0) return done;
    // The records outlive the reply, so they need memory of their own. Without any, the reply waits for them.
    if (this.#memory.tryReserve(sizeBytes)) void done.then(() => this.#memory.release(sizeBytes));
    else await done;
    return { partitions, offsets: partitions.map(() => -1) };
  }

  async prepare(name: string, previewer: ValuePreviewer): Promise<WriteTarget> {
    const topic = this.#context.router.findTopic(name) ?? (await this.#autoCreate(name, []));
    const maxMessageBytes = this.#stateOf(topic).config['max.message.bytes'];
    const convertsValues = await previewer.convertsValues(topic);
    return { topicId: topic.id, partitionCount: topic.partition_count, maxMessageBytes, convertsValues };
  }

  /**
   * Checks records as a write would, against the defaults if their topic is yet to be made. Returns the memory
   * that they take.
   */
  check(name: string, records: readonly RecordToWrite[]): number {
    const { router, config } = this.#context;
    const topic = router.findTopic(name);
    if (topic) return this.#check(name, records, topic.partition_count, this.#stateOf(topic).config);
    checkUserTopicName(name);
    if (!config['auto.create.topics.enable']) throw unknownTopic(name);
    return this.#check(name, records, config['num.partitions'], resolveTopicConfig({}, config));
  }

  /**
   * Opens a topic for a caller that places and batches the records itself. Creates a missing topic as a write
   * would.
   */
  async open(name: string, records: readonly RecordToWrite[]): Promise<WritableTopic> {
    let topic = this.#context.router.findTopic(name);
    if (!topic) {
      topic = await this.#autoCreate(name, records);
      // Someone else may have made the topic first, with other settings.
      this.check(name, records);
    }
    const state = this.#stateOf(topic);
    return { topic, roundRobin: state, maxBatchBytes: joinedBatchBytes(state.config) };
  }

  /** Waits for the queued writes. Those with `acks=0` have been answered, so nothing else waits for them. */
  async drain(timeoutMs: number): Promise<void> {
    await this.#drained.until(() => this.#pendingWriteCount === 0, timeoutMs);
  }

  async #autoCreate(name: string, records: readonly RecordToWrite[]): Promise<TopicRecord> {
    // A write that is refused must not leave a topic behind.
    this.check(name, records);
    return this.#admin.ensure(name);
  }

  #stateOf(topic: TopicRecord): TopicState {
    const known = this.#topics.get(topic.id);
    if (known?.topic === topic) return known;
    const config = resolveTopicConfig(topic.config, this.#context.config);
    const state = { committing: [], leaderOnly: [], counter: 0, ...known, topic, config };
    this.#topics.set(topic.id, state);
    return state;
  }

  /** Returns the memory that the records take while queued. */
  #check(
    name: string,
    records: readonly RecordToWrite[],
    partitionCount: number,
    config: TopicConfig,
  ): number {
    const rules = recordRulesOf(config, this.#context.clock.wallMs());
    let totalBytes = 0;
    for (let index = 0; index < records.length; index++) {
      const record = records[index] as RecordToWrite;
      const sizeBytes = loneRecordBatchBytes(record);
      totalBytes += sizeBytes + RECORD_OVERHEAD_BYTES;
      const fault =
        checkBatchSize('record', sizeBytes, rules) ??
        checkRecord(record.key !== null, record.timestampMs, 0, rules);
      if (fault) throw new InvalidRecordError(index, fault.code, fault.message);
      if (record.partition !== undefined && !(record.partition >= 0 && record.partition < partitionCount)) {
        const { code, message } = unknownPartition(name, record.partition, partitionCount);
        throw new InvalidRecordError(index, code, message, []);
      }
    }
    return totalBytes;
  }

  #enqueue(
    state: TopicState,
    records: readonly RecordToWrite[],
    partitions: number[],
    awaitCommit: boolean,
  ): Promise<WriteResult> {
    if (records.length === 0) return Promise.resolve({ partitions, offsets: [] });
    const { write, done } = this.#track(partitions, joinedBatchBytes(state.config));
    const chosen = awaitCommit ? state.committing : state.leaderOnly;
    for (const [partition, indexes] of indexesByPartition(partitions)) {
      chosen[partition] ??= new PartitionSender(
        this.#context,
        destinationOf(state.topic, partition, awaitCommit),
      );
      chosen[partition].enqueue(write, records, indexes);
    }
    return done;
  }

  /** Gathers a write's outcomes. This method is not given the records, so that its closures cannot keep them alive. */
  #track(partitions: number[], maxBatchBytes: number): { write: PendingWrite; done: Promise<WriteResult> } {
    const offsets = partitions.map(() => -1);
    let failures: (WriteFailure | undefined)[] | undefined;
    let unsettled = partitions.length;
    let finish: (result: WriteResult) => void;
    const done = new Promise<WriteResult>((resolve) => {
      finish = resolve;
    });
    const settle = (count: number): void => {
      unsettled -= count;
      if (unsettled > 0) return;
      this.#pendingWriteCount--;
      this.#drained.notify();
      finish(failures ? { partitions, offsets, failures } : { partitions, offsets });
    };
    this.#pendingWriteCount++;
    const write: PendingWrite = {
      startMs: this.#context.clock.monotonicMs(),
      maxBatchBytes,
      stored(indexes, baseOffset): void {
        for (let at = 0; at < indexes.length; at++) offsets[indexes[at] as number] = baseOffset + at;
        settle(indexes.length);
      },
      failed(indexes, failure): void {
        failures ??= new Array(partitions.length);
        for (const index of indexes) failures[index] = failure;
        settle(indexes.length);
      },
    };
    return { write, done };
  }
}

function joinedBatchBytes(config: TopicConfig): number {
  return Math.min(MAX_JOINED_BATCH_BYTES, config['max.message.bytes'], config['segment.bytes']);
}
