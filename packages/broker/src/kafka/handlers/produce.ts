import { enforcesSchema } from '@highwater/config';
import {
  BATCH_ATTRIBUTE,
  BATCH_FIELD,
  BATCH_HEADER_BYTES,
  type BatchFault,
  CODECS,
  type ErrorCode,
  ExpansionError,
  type Failure,
  loadCodec,
  MAX_EXPANDED_BYTES,
} from '@highwater/protocol';
import {
  KAFKA_ERRORS,
  type KafkaErrorName,
  Produce,
  type RequestOf,
  type ResponseInput,
  wireCodeOf,
} from '@highwater/protocol/kafka';
import { partitionKey } from '@highwater/rpc';
import { yieldToEventLoop } from '@highwater/runtime';
import { messageFor } from '../../access/disclosure.ts';
import {
  awaitCommits,
  isPaced,
  type LeaderPartition,
  type Leadership,
  MAY_BE_REPLACED,
  mayRefuseSequence,
  producerToVerify,
  type Rejection,
  type StoredBatch,
  storeProduced,
  verifyTransaction,
  whyNotCommitted,
} from '../../core/kafka-api.ts';
import { GOODBYE_MS, TIME_SLICE_MS } from '../connection/limits.ts';
import { type Answer, defineHandler, HANG_UP, LateReply, NO_REPLY, type RequestContext } from '../handler.ts';
import { LeaderHints } from '../leader-hints.ts';
import { checkSchemas, type SchemaFaults } from '../schema-checks.ts';

type Request = RequestOf<typeof Produce>;
type Reply = ResponseInput<typeof Produce>;
type PartitionReply = Reply['responses'][number]['partitionResponses'][number];

interface Refusal {
  readonly code: ErrorCode | KafkaErrorName;
  /** Without one, the client shows its own text for the code. */
  readonly message?: string;
  readonly records?: BatchFault['records'];
  /** The leader that refused. The refusal is sent only once that leader has confirmed that it was not replaced. */
  readonly by?: Leadership;
}

type Outcome = StoredBatch | Refusal;

/** A batch that decompresses to more than this is checked under the CPU throttle. */
const QUICK_EXPANSION_BYTES = 4 * 1024 * 1024;
const ACKS_ALL = -1;
const NO_BYTES = Buffer.alloc(0);
const NO_TRANSACTIONAL_ID: Refusal = {
  code: 'TRANSACTIONAL_ID_AUTHORIZATION_FAILED',
  message: 'A transactional batch must come with its transactional id.',
};
/** The refusals that a producer answers by sending the same batch again. */
const RETRIED: ReadonlySet<string> = new Set<ErrorCode>([
  'UNKNOWN_TOPIC_OR_PARTITION',
  'NOT_LEADER_OR_FOLLOWER',
  'NOT_ENOUGH_REPLICAS',
]);

/** The errors that count as the cluster's failures in the metrics. */
const FAILURES: ReadonlySet<number> = new Set([
  KAFKA_ERRORS.REQUEST_TIMED_OUT,
  KAFKA_ERRORS.NOT_ENOUGH_REPLICAS,
  KAFKA_ERRORS.NOT_ENOUGH_REPLICAS_AFTER_APPEND,
  KAFKA_ERRORS.KAFKA_STORAGE_ERROR,
]);

export const produce = defineHandler({
  api: Produce,
  pipelined: true,
  hasFailed: ({ responses }) =>
    responses.some(({ partitionResponses }) =>
      partitionResponses.some(({ errorCode }) => FAILURES.has(errorCode)),
    ),
  handle: (request, context) => new ProduceRequest(request, context).start(),
});

/** One Produce request. Its batches are appended in order, and then their commits are awaited together. */
class ProduceRequest {
  readonly #request: Request;
  readonly #context: RequestContext;
  /** For each topic, the outcomes of the batches handled so far. */
  readonly #outcomes: Outcome[][] = [];
  readonly #stored: StoredBatch[] = [];
  /** For each batch that opens a transaction on its partition: the transaction's number, or the coordinator's refusal. */
  readonly #verdicts = new Map<Buffer, number | Rejection>();
  /** The leaders that found a batch out of sequence, and have yet to confirm that they still lead. */
  readonly #unconfirmed = new Set<Leadership>();
  #schemaFaults: SchemaFaults | undefined;
  #anyRefused = false;
  #startedMs: number | undefined;

  constructor(request: Request, context: RequestContext) {
    this.#request = request;
    this.#context = context;
  }

  /** The connection's next request waits until this one's batches are appended, so batches keep their order. */
  start(): Answer<Reply> | Promise<Answer<Reply>> {
    const opening = this.#context.broker.partitions.isOpeningLogs ? this.#openLogs() : undefined;
    return opening ? opening.then(() => this.#checkAndRun()) : this.#checkAndRun();
  }

  #checkAndRun(): Answer<Reply> | Promise<Answer<Reply>> {
    const checking = checkSchemas(this.#request, this.#context);
    if (!checking) return this.#verifyAndRun();
    return checking.then((faults) => {
      this.#schemaFaults = faults;
      return this.#verifyAndRun();
    });
  }

  #openLogs(): Promise<void> | undefined {
    const { broker, topics, config } = this.#context;
    const keys = this.#request.topicData.flatMap(({ name, partitionData }) => {
      const topic = topics.byName(name);
      return topic ? partitionData.map(({ index }) => partitionKey(topic.id, index)) : [];
    });
    // The other half of the time is left for the commit.
    const timeoutMs = Math.min(this.#request.timeoutMs, config['request.timeout.ms']) / 2;
    return broker.partitions.openFirst(keys, timeoutMs);
  }

  #verifyAndRun(): Answer<Reply> | Promise<Answer<Reply>> {
    const { transactionalId } = this.#request;
    return transactionalId === null ? this.run() : this.#verify(transactionalId).then(() => this.run());
  }

  async #verify(transactionalId: string): Promise<void> {
    const { broker, topics } = this.#context;
    const opening = new Map<Buffer, LeaderPartition>();
    let producer: ReturnType<typeof producerToVerify>;
    for (const { name, partitionData } of this.#request.topicData) {
      for (const { index, records } of partitionData) {
        const leader = broker.partitions.findLeader(topics.byName(name), index);
        if (typeof leader === 'string' || !records) continue;
        const own = producerToVerify(leader, records);
        producer ??= own;
        if (own && own.producerId === producer?.producerId && own.producerEpoch === producer.producerEpoch)
          opening.set(records, leader);
      }
    }
    if (!producer) return;
    const verdictFor = await verifyTransaction(this.#context, transactionalId, producer, [
      ...opening.values(),
    ]);
    for (const [batch, leader] of opening) this.#verdicts.set(batch, verdictFor(leader));
  }

  /** Appends the batches in time slices, since even a small batch can take long to decompress and check. */
  run(): Answer<Reply> | Promise<Answer<Reply>> {
    const { clock, cpuThrottle, signal } = this.#context;
    const { topicData } = this.#request;
    const nowMs = clock.monotonicMs();
    this.#startedMs ??= nowMs;
    // A request can hold hours of work. A client with acks=0 may leave at once, so the work goes on briefly.
    if (signal.aborted && nowMs - this.#startedMs > GOODBYE_MS) return HANG_UP;
    const sliceEndMs = nowMs + TIME_SLICE_MS;
    for (let at = Math.max(0, this.#outcomes.length - 1); at < topicData.length; at++) {
      const { name, partitionData } = topicData[at] as (typeof topicData)[number];
      const outcomes = this.#outcomes[at] ?? [];
      this.#outcomes[at] = outcomes;
      for (let next = partitionData[outcomes.length]; next; next = partitionData[outcomes.length]) {
        if (clock.monotonicMs() > sliceEndMs) return yieldToEventLoop(clock).then(() => this.run());
        const { index, records } = next;
        const loading = records && isZstd(records) ? loadCodec('zstd') : undefined;
        if (loading) return loading.then(() => this.run());
        const store = (maxExpandedBytes: number): Outcome =>
          this.#storeInOrder(name, index, records ?? NO_BYTES, maxExpandedBytes);
        const outcome = store(QUICK_EXPANSION_BYTES);
        if (outcome instanceof ExpansionError)
          return cpuThrottle
            .run(() => store(MAX_EXPANDED_BYTES))
            .then((slowOutcome) => {
              this.#note(outcomes, slowOutcome);
              return this.run();
            });
        this.#note(outcomes, outcome);
      }
    }
    return this.#answer();
  }

  #note(outcomes: Outcome[], outcome: Outcome): void {
    outcomes.push(outcome);
    if ('leader' in outcome) this.#stored.push(outcome);
    else this.#anyRefused = true;
  }

  #storeInOrder(name: string, partition: number, batch: Buffer, maxExpandedBytes: number): Outcome {
    const { refusedBatches } = this.#context;
    const earlier = refusedBatches.check(name, partition, batch);
    if (earlier) return { code: earlier };
    const outcome = this.#store(name, partition, batch, maxExpandedBytes);
    if ('code' in outcome && RETRIED.has(outcome.code))
      refusedBatches.remember(name, partition, batch, outcome.code as ErrorCode);
    return outcome;
  }

  #store(name: string, partition: number, batch: Buffer, maxExpandedBytes: number): Outcome {
    const { broker, topics, clock, version } = this.#context;
    const { acks, transactionalId } = this.#request;
    const topic = topics.byName(name);
    const leader = broker.partitions.findLeader(topic, partition);
    if (leader === 'UNKNOWN_TOPIC_OR_PARTITION') return { code: leader };
    if (acks !== ACKS_ALL && acks !== 0 && acks !== 1) return { code: 'INVALID_REQUIRED_ACKS' };
    const attributes = batch[BATCH_FIELD.attributes + 1] ?? 0;
    if (transactionalId === null && attributes & BATCH_ATTRIBUTE.transactional) return NO_TRANSACTIONAL_ID;
    if (version < 7 && isZstd(batch)) return { code: 'UNSUPPORTED_COMPRESSION_TYPE' };
    if (typeof leader === 'string') return { code: 'NOT_LEADER_OR_FOLLOWER' };
    const verdict = this.#verdicts.get(batch);
    if (typeof verdict === 'object') {
      // From version 11 a producer can be told to abort and go on.
      const isAbortable = verdict.code === 'INVALID_TXN_STATE' && version >= 11;
      return isAbortable ? { ...verdict, code: 'TRANSACTION_ABORTABLE' } : verdict;
    }
    // This batch needs verifying now, but did not when the others were verified. The producer will send it again.
    if (verdict === undefined && transactionalId !== null && producerToVerify(leader, batch))
      return { code: 'NOT_LEADER_OR_FOLLOWER' };
    // The same goes for a batch whose topic has only just begun to enforce a schema, or whose leader is new.
    const needsCheck = topic && enforcesSchema(topic) && batch.length >= BATCH_HEADER_BYTES;
    if (needsCheck && !this.#schemaFaults?.has(batch)) return { code: 'NOT_LEADER_OR_FOLLOWER' };
    const schemaFault = this.#schemaFaults?.get(batch);
    const options = {
      awaitCommit: acks === ACKS_ALL,
      maxExpandedBytes,
      transactionNumber: verdict,
      schemaFault,
    };
    const outcome = storeProduced(leader, batch, options, clock);
    if (!('code' in outcome) || outcome.code !== 'OUT_OF_ORDER_SEQUENCE_NUMBER') return outcome;
    this.#unconfirmed.add(leader.leadership);
    return { ...outcome, by: leader.leadership };
  }

  #answer(): Answer<Reply> {
    const { clock, config } = this.#context;
    const { acks, timeoutMs } = this.#request;
    // A producer with acks=0 reads no reply, so only a closed connection makes it look for the leader again.
    if (acks === 0 && this.#anyRefused) return HANG_UP;
    const waitMs = Math.min(timeoutMs, config['request.timeout.ms']);
    // With acks=0 or 1 the wait is only back pressure, so it must end well before the producer's timeout.
    const decided =
      acks === ACKS_ALL
        ? awaitCommits(this.#stored, clock, waitMs)
        : awaitCommits(this.#stored, clock, waitMs / 2, isPaced);
    if (acks === 0) return decided ? new LateReply(decided.then(() => NO_REPLY)) : NO_REPLY;
    if (!decided && this.#unconfirmed.size === 0) return this.#reply();
    const confirming = Array.from(this.#unconfirmed, async (leadership) => {
      if (await mayRefuseSequence(leadership, acks === ACKS_ALL)) this.#unconfirmed.delete(leadership);
    });
    return new LateReply(Promise.all([decided, ...confirming]).then(() => this.#reply()));
  }

  #reply(): Reply {
    const hints = new LeaderHints(this.#context);
    const responses = this.#request.topicData.map(({ name, partitionData }, topicAt) => ({
      name,
      partitionResponses: partitionData.map(({ index }, at) =>
        this.#replyFor(name, index, this.#outcomes[topicAt]?.[at] as Outcome, hints),
      ),
    }));
    return { responses, nodeEndpoints: hints.endpoints() };
  }

  #replyFor(name: string, index: number, outcome: Outcome, hints: LeaderHints): PartitionReply {
    if (!('leader' in outcome)) {
      const isInDoubt = outcome.by && this.#unconfirmed.has(outcome.by);
      return this.#refusalFor(name, index, isInDoubt ? MAY_BE_REPLACED : outcome, hints);
    }
    const { leader, appended, appendTimeMs } = outcome;
    const failure =
      this.#request.acks === ACKS_ALL ? whyNotCommitted(leader.leadership, appended) : undefined;
    if (failure) return this.#refusalFor(name, index, failure, hints);
    return {
      index,
      errorCode: KAFKA_ERRORS.NONE,
      baseOffset: appended.baseOffset,
      logAppendTimeMs: appendTimeMs,
      logStartOffset: leader.leadership.log.startOffset,
    };
  }

  #refusalFor(name: string, index: number, refusal: Refusal, hints: LeaderHints): PartitionReply {
    const { topics, version, login } = this.#context;
    // Version 3 has no code for a storage fault. Such a fault's message is left out, since it names a path on the broker.
    const isStorageFault = refusal.code === 'KAFKA_STORAGE_ERROR';
    const code = isStorageFault && version < 4 ? 'NOT_LEADER_OR_FOLLOWER' : refusal.code;
    return {
      index,
      errorCode: KAFKA_ERRORS[code as KafkaErrorName] ?? wireCodeOf(code as ErrorCode),
      baseOffset: -1,
      recordErrors: refusal.records?.map(({ index, message }) => ({
        batchIndex: index,
        batchIndexErrorMessage: message,
      })),
      errorMessage: isStorageFault ? null : refusal.message && messageFor(login.caller, refusal as Failure),
      currentLeader: hints.for(code, topics.byName(name), index),
    };
  }
}

function isZstd(batch: Buffer): boolean {
  return CODECS[(batch[BATCH_FIELD.attributes + 1] ?? 0) & BATCH_ATTRIBUTE.codec] === 'zstd';
}
