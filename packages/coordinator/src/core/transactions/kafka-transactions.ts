import {
  type Answered,
  checkName,
  type EndRequest,
  type ExtendRequest,
  type InitRequest,
  MAX_TRANSACTION_PARTITIONS,
  numberToExtend,
  type ObservedTransaction,
  type Outcomes,
  type PartitionKey,
  type PendingOffsetsRequest,
  type Producer,
  type Refused,
  type TransactionalProducer,
  type Verified,
  type VerifyRequest,
} from '@highwater/rpc';
import type { GroupCoordinator } from '../groups/group-coordinator.ts';
import { pendingOffsetsOf, type TransactionRecord } from '../log/records.ts';
import { transactionBytes } from '../log/sizes.ts';
import { checkMetadataSizes } from '../offsets/kafka-offsets.ts';
import {
  isCommitted,
  isEnding,
  isUnfinished,
  POOLED_PREFIX,
  type TransactionStateManager,
} from './transaction-state-manager.ts';

/** The last epoch that a producer is given. The one above it is kept for fencing. */
const LAST_EPOCH = 32_766;
/** Stands in `leaderEpochs` for a partition that has verified a transaction under more than one leader epoch. */
const SEVERAL_EPOCHS = -1;
const MAX_ID_LENGTH = 1024;
const MAX_TRANSACTION_BYTES = 2 * 1024 * 1024;

const DONE: Answered = { error: 'NONE' };
const BUSY: Refused = { error: 'CONCURRENT_TRANSACTIONS' };
const FENCED: Refused = { error: 'PRODUCER_FENCED' };
const WRONG_STATE: Refused = { error: 'INVALID_TXN_STATE' };
/** Every client retries this code in the reply to TxnOffsetCommit. */
const OVERTAKEN: Refused = { error: 'COORDINATOR_LOAD_IN_PROGRESS' };
const UNKNOWN_ID: ObservedTransaction = {
  producerId: -1,
  producerEpoch: -1,
  number: -1,
  stagings: 0,
  openMs: null,
};

function isSame(a: Producer, b: Producer | undefined): boolean {
  return a.producerId === b?.producerId && a.producerEpoch === b.producerEpoch;
}

/**
 * Answers the requests of Kafka's transactional producers (KIP-98). Those requests do not name their
 * transaction, so the broker attaches what `observe` gave it. A request that was delayed then cannot touch a
 * later transaction.
 */
export class KafkaTransactions {
  readonly #transactions: TransactionStateManager;
  readonly #groups: GroupCoordinator;

  constructor(transactions: TransactionStateManager, groups: GroupCoordinator) {
    this.#transactions = transactions;
    this.#groups = groups;
  }

  observe(id: string): ObservedTransaction {
    const known = this.#transactions.get(id);
    if (!known) return UNKNOWN_ID;
    const { producerId, producerEpoch, number, stagings = 0, state, startedMs } = known;
    const openMs = state === 'Ongoing' ? this.#groups.context.clock.wallMs() - startedMs : null;
    return { producerId, producerEpoch, number, stagings, openMs };
  }

  /** Answers InitProducerId. It aborts what the id's last producer left open, and fences that producer. */
  async init(request: InitRequest): Promise<Producer | Refused> {
    const { transactionalId: id, producerId, producerEpoch, timeoutMs } = request;
    const transactions = this.#transactions;
    const { config, random } = this.#groups.context;
    if (id.length > MAX_ID_LENGTH || id.startsWith(POOLED_PREFIX)) return { error: 'INVALID_REQUEST' };
    if (timeoutMs <= 0 || timeoutMs > config['transaction.max.timeout.ms'])
      return { error: 'INVALID_TRANSACTION_TIMEOUT' };
    if (!isSame(request.observed, this.observe(id))) return BUSY;

    const previous = producerId < 0 ? undefined : { producerId, producerEpoch };
    let known = transactions.get(id);
    if (known && previous && !isSame(previous, known)) {
      if (!isSame(previous, known.previous)) return FENCED;
      if (known.state === 'Empty')
        return { producerId: known.producerId, producerEpoch: known.producerEpoch };
    }
    if (known && isUnfinished(known)) {
      if (known.state === 'Ongoing')
        transactions.decide(id, false, { producerEpoch: known.producerEpoch + 1, previous });
      const before = this.observe(id);
      await transactions.awaitMarkers(id);
      known = transactions.get(id);
      if (!known || isUnfinished(known) || !isSame(before, known)) return BUSY;
    }
    // An epoch that was raised only to abort this producer's own transaction has been given to nobody.
    const bump = previous && isSame(previous, known?.previous) ? 0 : 1;
    const { number, ...producer } =
      known && known.producerEpoch + bump <= LAST_EPOCH
        ? { producerId: known.producerId, producerEpoch: known.producerEpoch + bump, number: known.number }
        : { producerId: random.integer(), producerEpoch: 0, number: 0 };
    const idle = { state: 'Empty', startedMs: -1, partitions: [], groups: [] } as const;
    transactions.put(id, { ...producer, ...idle, number, timeoutMs, previous });
    return producer;
  }

  /** Answers AddPartitionsToTxn and AddOffsetsToTxn, and begins a transaction if none is open. */
  async extend(request: ExtendRequest): Promise<Answered> {
    const { transactionalId: id, group } = request;
    const transactions = this.#transactions;
    if (group !== undefined) checkName('group', group);
    await transactions.awaitMarkers(id);
    const known = this.#recordOf(request);
    if ('error' in known) return known;
    if (isEnding(known) || numberToExtend(request.observed) !== numberToExtend(this.observe(id))) return BUSY;

    const partitions = [...new Set([...known.partitions, ...request.partitions])];
    const isNewGroup = group !== undefined && !pendingOffsetsOf(known, group);
    const isOpen = known.state === 'Ongoing';
    if (isOpen && !isNewGroup && partitions.length === known.partitions.length) return DONE;
    const next: TransactionRecord = {
      ...known,
      ...(!isOpen && { number: known.number + 1, startedMs: this.#groups.context.clock.wallMs() }),
      state: 'Ongoing',
      partitions,
      groups: isNewGroup ? [...known.groups, [group, []]] : known.groups,
      previous: undefined,
    };
    if (partitions.length > MAX_TRANSACTION_PARTITIONS || transactionBytes(next) > MAX_TRANSACTION_BYTES)
      return { error: 'POLICY_VIOLATION' };
    transactions.put(id, next);
    if (!isOpen) transactions.leaderEpochs.set(id, new Map());
    return DONE;
  }

  /**
   * Answers TxnOffsetCommit. The generation is checked now, and not again at the decision, because a consumer
   * that takes a partition over meanwhile waits for that decision (KIP-447).
   */
  addPendingOffsets(request: PendingOffsetsRequest): Outcomes | Refused {
    const { transactionalId: id, group } = request;
    const { context } = this.#groups;
    const known = this.#recordOf(request);
    if ('error' in known) return known;
    const pending = pendingOffsetsOf(known, group);
    if (!pending || known.number !== request.observed.number) return WRONG_STATE;
    const { stagings = 0 } = known;
    if (stagings !== request.observed.stagings) return OVERTAKEN;

    const refused = this.#groups.validateOffsetCommit(request, true);
    if (refused) {
      this.#transactions.markAbortOnly(id);
      return refused;
    }
    const { accepted, errors } = checkMetadataSizes(context, request.offsets);
    const offsets = [...new Map([...pending, ...accepted])];
    const groups = known.groups.map((entry) => (entry[0] === group ? ([group, offsets] as const) : entry));
    if (transactionBytes({ ...known, groups }) > MAX_TRANSACTION_BYTES)
      return { error: 'INVALID_COMMIT_OFFSET_SIZE' };
    context.offsets.checkRoom(context.groupStore.getOrCreate(group), offsets);
    this.#transactions.put(id, { ...known, groups, stagings: stagings + 1 });
    return { errors };
  }

  /** Answers EndTxn. A commit's decision and its pending offsets share one append. */
  async end(request: EndRequest): Promise<Answered> {
    const { transactionalId: id, commit } = request;
    const transactions = this.#transactions;
    const known = this.#recordOf(request);
    if ('error' in known) return known;
    if (known.number !== request.observed.number) return BUSY;
    if (known.state === 'Empty') return WRONG_STATE;
    if (known.state === 'Ongoing') {
      const { context } = this.#groups;
      const commits = commit && !known.doomed;
      const pending = known.groups
        .filter(([, offsets]) => commits && offsets.length > 0)
        .map(([group, offsets]) => [context.groupStore.getOrCreate(group), offsets] as const);
      transactions.decide(id, commits);
      for (const [group, offsets] of pending) context.offsets.commitUnchecked(group, offsets);
    }
    if (isCommitted(transactions.get(id) as TransactionRecord) !== commit) return WRONG_STATE;
    // Waiting costs the producer nothing, as it cannot begin another transaction until the markers are written.
    await transactions.awaitMarkers(id);
    return DONE;
  }

  /** Tells a partition's leader whether a producer's batch belongs to an open transaction (KIP-890). */
  verify(request: VerifyRequest): Verified | Refused {
    const known = this.#recordOf(request);
    if ('error' in known) return known;
    if (known.state !== 'Ongoing') return WRONG_STATE;
    const added = new Set(known.partitions);
    const epochs = this.#transactions.leaderEpochs.get(request.transactionalId);
    const missing: PartitionKey[] = [];
    const fresh: PartitionKey[] = [];
    for (const [key, leaderEpoch] of request.partitions) {
      if (!added.has(key)) missing.push(key);
      else if (epochs) {
        const isOnly = (epochs.get(key) ?? leaderEpoch) === leaderEpoch;
        epochs.set(key, isOnly ? leaderEpoch : SEVERAL_EPOCHS);
        if (isOnly) fresh.push(key);
      }
    }
    return { number: known.number, missing, fresh };
  }

  /** Returns the transactional id's record if the request comes from its current producer. */
  #recordOf(producer: TransactionalProducer): TransactionRecord | Refused {
    const { transactionalId: id, producerId, producerEpoch } = producer;
    if (id === '') return { error: 'INVALID_REQUEST' };
    const known = id.startsWith(POOLED_PREFIX) ? undefined : this.#transactions.get(id);
    if (known?.producerId !== producerId) return { error: 'INVALID_PRODUCER_ID_MAPPING' };
    return known.producerEpoch === producerEpoch && producerEpoch <= LAST_EPOCH ? known : FENCED;
  }
}
