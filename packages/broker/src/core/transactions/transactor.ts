import { enforcesSchema } from '@highwater/config';
import { HighwaterError, TransactionError, type TransactionOutcome } from '@highwater/protocol';
import { type Conditions, decodeCursor, digestOf, MAX_TRANSACTION_PARTITIONS } from '@highwater/rpc';
import type { RecordToWrite } from '../api.ts';
import { HOPELESS_GRACE_MS } from '../forwarding/router.ts';
import { destinationOf, type WriteContext } from '../forwarding/write/deliver.ts';
import { indexesByPartition, placeRecords } from '../forwarding/write/placement.ts';
import type { RecordWriter, WritableTopic } from '../forwarding/write/record-writer.ts';
import type { GroupContext } from '../groups/context.ts';
import { checkOffsets } from '../groups/offsets.ts';
import { InvalidRecordError } from '../invalid-record-error.ts';
import { throwUnlessRepeat, transactionKeyUse } from '../key-use.ts';
import type { RecordAdmission } from '../schemas/enforcement/record-admission.ts';
import type { GroupCommit, TransactionRequest, TransactionResult } from './api.ts';
import { checkReceiptTopics, type Layout, type Part, type PartitionWrite, readReceipt } from './part.ts';
import { TransactionPool } from './transaction-pool.ts';

const MAX_TOPICS = 1000;

/** A request's records for one topic, and where each is in the request. */
interface TopicRecords {
  readonly records: RecordToWrite[];
  readonly indexes: number[];
}

type ByTopic = Map<string, TopicRecords>;
type Placeable = readonly (TopicRecords & WritableTopic)[];

/** Runs HTTP transactions. It checks the whole request, places its records, and retries until there is an outcome. */
export class Transactor {
  readonly #context: WriteContext & GroupContext;
  readonly #writer: RecordWriter;
  readonly #admission: RecordAdmission;
  readonly #pool: TransactionPool;

  constructor(context: WriteContext & GroupContext, writer: RecordWriter, admission: RecordAdmission) {
    this.#admission = admission;
    this.#context = context;
    this.#writer = writer;
    this.#pool = new TransactionPool(context);
  }

  async transact(request: TransactionRequest): Promise<TransactionResult> {
    const byTopic = groupByTopic(request);
    const { router } = this.#context;
    const enforcing = [...byTopic.keys()]
      .flatMap((name) => router.findTopic(name) ?? [])
      .filter(enforcesSchema);
    if (enforcing.length === 0) return this.#run(request, byTopic);
    const records = [...request.records];
    const releases: (() => void)[] = [];
    try {
      for (const topic of enforcing) {
        const { records: sent, indexes } = byTopic.get(topic.name) as TopicRecords;
        const admitted = await withRequestIndexes(indexes, () =>
          this.#admission.admit(topic, sent, (refusal) => this.#throwUnlessRepeat(refusal, byTopic, request)),
        );
        releases.push(admitted.release);
        byTopic.set(topic.name, { records: [...admitted.records], indexes });
        for (const [at, record] of admitted.records.entries()) records[indexes[at] as number] = record;
      }
      return await this.#run({ ...request, records }, byTopic);
    } finally {
      for (const release of releases) release();
    }
  }

  async #run(request: TransactionRequest, byTopic: ByTopic): Promise<TransactionResult> {
    const { clock, config } = this.#context;
    const { records, commit, identity } = request;
    if (records.length === 0 && !commit && !identity) return { partitions: [], offsets: [] };
    const startMs = clock.monotonicMs();
    // All topics are checked before any is created, so that a refused request leaves no topic behind.
    const sizeBytes = (await this.#checkRecords(byTopic, request)) + (commit?.cursor.length ?? 0);
    const checkedCommit = commit && (await this.#checkCommit(commit));
    const topics: Placeable[number][] = [];
    for (const [name, ofTopic] of byTopic)
      topics.push({
        ...ofTopic,
        ...(await withRequestIndexes(ofTopic.indexes, () => this.#writer.open(name, ofTopic.records))),
      });

    const topicRecords = topics.map(({ topic }) => topic);
    const conditions = { key: identity && transactionKeyUse(identity, topicRecords), commit: checkedCommit };
    const layouts = topics.map(
      ({ topic, roundRobin }): Layout => [topic.partition_count, roundRobin.counter],
    );
    const placed = place(topics, records.length);
    const keys = placed.writes.map(({ destination }) => destination.target.key);
    if (keys.length > MAX_TRANSACTION_PARTITIONS) throw tooMany(MAX_TRANSACTION_PARTITIONS, 'partitions');
    const part = { ...placed, records, keys, layouts, conditions, sizeBytes, startMs };
    let outcome: TransactionOutcome = 'aborted';
    for (let attempt = 0; clock.monotonicMs() - startMs < config['request.timeout.ms']; attempt++) {
      if (outcome === 'aborted') await this.#awaitPartitions(part);
      const reply = await this.#pool.run(part, attempt);
      if (reply === 'committed') return part.result;
      if (reply === 'again') continue;
      if ('code' in reply)
        throw new TransactionError(reply, outcome === 'committed' ? outcome : reply.outcome);
      if (reply.receipt !== null) {
        checkReceiptTopics(reply.receipt, topicRecords, this.#context.metadata.image);
        return readReceipt(reply.receipt, (first) => place(topics, records.length, first));
      }
      outcome = 'committed';
      await this.#context.router.backOff(attempt);
    }
    const message = "The transaction's partitions did not confirm it in time.";
    throw new TransactionError({ code: 'REQUEST_TIMED_OUT', message }, outcome);
  }

  /** Resolves to the memory that the records take. */
  async #checkRecords(byTopic: ByTopic, request: TransactionRequest): Promise<number> {
    let sizeBytes = 0;
    try {
      for (const [name, ofTopic] of byTopic)
        sizeBytes += await withRequestIndexes(ofTopic.indexes, () =>
          this.#writer.check(name, ofTopic.records),
        );
    } catch (error) {
      await this.#throwUnlessRepeat(error, byTopic, request);
    }
    return sizeBytes;
  }

  async #throwUnlessRepeat(
    refusal: unknown,
    byTopic: ByTopic,
    { identity }: TransactionRequest,
  ): Promise<void> {
    const { router, coordinator } = this.#context;
    const topics = [...byTopic.keys()].flatMap((name) => router.findTopic(name) ?? []);
    if (!identity || topics.length < byTopic.size) throw refusal;
    await throwUnlessRepeat(refusal, coordinator, transactionKeyUse(identity, topics));
  }

  async #checkCommit(commit: GroupCommit): Promise<Conditions['commit']> {
    const { group, member, cursor } = commit;
    const decoded = decodeCursor(cursor, digestOf(group, member));
    const offsets = commit.offsets && (await checkOffsets(this.#context, commit.offsets, decoded));
    return { group, member, cursor, offsets };
  }

  /** A transaction on a partition that is down could not even be aborted there, so none is begun. */
  async #awaitPartitions({ writes, startMs }: Part): Promise<void> {
    const { router, clock } = this.#context;
    for (const { destination } of writes) {
      for (let attempt = 0; ; attempt++) {
        const hopeless = router.whyHopeless(destination.id, true);
        if (!hopeless) break;
        if (clock.monotonicMs() - startMs >= HOPELESS_GRACE_MS) throw HighwaterError.from(hopeless);
        await router.backOff(attempt);
      }
    }
  }
}

/** Runs a step on one topic's records. A refusal then names the record by its index in the whole request. */
async function withRequestIndexes<Result>(
  indexes: readonly number[],
  step: () => Result | Promise<Result>,
): Promise<Result> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof HighwaterError)) throw error;
    const { recordIndex = 0, faults = [] } = error instanceof InvalidRecordError ? error : {};
    const inRequest = faults.map(({ index, message }) => ({ index: indexes[index] as number, message }));
    throw new InvalidRecordError(indexes[recordIndex] as number, error.code, error.message, inRequest);
  }
}

function groupByTopic({ records, topics }: TransactionRequest): ByTopic {
  const byTopic = new Map<string, TopicRecords>();
  for (let index = 0; index < records.length; index++) {
    const name = topics[index] as string;
    let ofTopic = byTopic.get(name);
    if (!ofTopic) {
      if (byTopic.size === MAX_TOPICS) throw tooMany(MAX_TOPICS, 'topics');
      ofTopic = { records: [], indexes: [] };
      byTopic.set(name, ofTopic);
    }
    ofTopic.records.push(records[index] as RecordToWrite);
    ofTopic.indexes.push(index);
  }
  return byTopic;
}

/** Picks the records' partitions. With `layouts`, the records are placed as an earlier request's were. */
function place(
  topics: Placeable,
  count: number,
  layouts?: readonly Layout[],
): Pick<Part, 'writes' | 'result'> {
  const partitions = new Array<number>(count).fill(-1);
  const writes: PartitionWrite[] = [];
  for (const [at, { topic, roundRobin, maxBatchBytes, records, indexes }] of topics.entries()) {
    const layout = layouts?.[at];
    const placed = placeRecords(
      records,
      layout?.[0] ?? topic.partition_count,
      layout ? { counter: layout[1] } : roundRobin,
    );
    for (const [partition, within] of indexesByPartition(placed)) {
      const inRequest = within.map((index) => indexes[index] as number);
      for (const index of inRequest) partitions[index] = partition;
      writes.push({ destination: destinationOf(topic, partition, true), maxBatchBytes, indexes: inRequest });
    }
  }
  return { writes, result: { partitions, offsets: new Array<number>(count).fill(-1) } };
}

function tooMany(limit: number, what: string): HighwaterError {
  return new HighwaterError('MESSAGE_TOO_LARGE', `A transaction can write to at most ${limit} ${what}.`);
}
