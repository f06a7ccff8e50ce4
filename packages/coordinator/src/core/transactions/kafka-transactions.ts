import {
  type Answered,
  checkName,
  type EndRequest,
  type ExtendRequest,
  type InitRequest,
  type KeyedCommit,
  MAX_TRANSACTION_PARTITIONS,
  numberToExtend,
  type ObservedTransaction,
  type Outcomes,
  type PartitionKey,
  type Producer,
  type Refused,
  type StageRequest,
  type TransactionalProducer,
  type Verified,
  type VerifyRequest,
} from '@highwater/rpc';
import type { KafkaGroups } from '../kafka/kafka-groups.ts';
import type { TransactionRecord } from '../log/records.ts';
import { offsetBytes, transactionBytes } from '../log/sizes.ts';
import { isCommitted, isEnding, isUnfinished, POOLED_PREFIX, type Transactions } from './transactions.ts';

/** One below the largest, which is kept for fencing. */
const LAST_EPOCH = 32_766;
const SEVERAL_EPOCHS = -1;
const MAX_ID_LENGTH = 1024;
const MAX_TRANSACTION_BYTES = 2 * 1024 * 1024;

const DONE: Answered = { error: 'NONE' };
const BUSY: Refused = { error: 'CONCURRENT_TRANSACTIONS' };
const FENCED: Refused = { error: 'PRODUCER_FENCED' };
const WRONG_STATE: Refused = { error: 'INVALID_TXN_STATE' };
/** Every client retries this code in the reply to TxnOffsetCommit. */
const OVERTAKEN: Refused = { error: 'COORDINATOR_LOAD_IN_PROGRESS' };
const NO_STANDING: ObservedTransaction = {
  producerId: -1,
  producerEpoch: -1,
  number: -1,
  stagings: 0,
  openMs: null,
};

function isSame(a: Producer, b: Producer | undefined): boolean {
  return a.producerId === b?.producerId && a.producerEpoch === b.producerEpoch;
}

/** The transactions of Kafka's producers. */
export class KafkaTransactions {
  readonly #transactions: Transactions;
  readonly #groups: KafkaGroups;

  constructor(transactions: Transactions, groups: KafkaGroups) {
    this.#transactions = transactions;
    this.#groups = groups;
  }

  standingOf(id: string): ObservedTransaction {
    const known = this.#transactions.get(id);
    if (!known) return NO_STANDING;
    const { producerId, producerEpoch, number, stagings = 0, state, startedMs } = known;
    const openMs = state === 'Ongoing' ? this.#transactions.ledger.clock.wallMs() - startedMs : null;
    return { producerId, producerEpoch, number, stagings, openMs };
  }

  /** Aborts what the id's last producer left open, and fences it. */
  async init(request: InitRequest): Promise<Producer | Refused> {
    const { transactionalId: id, producerId, producerEpoch, timeoutMs } = request;
    const transactions = this.#transactions;
    const { config, random } = transactions.ledger;
    if (id.length > MAX_ID_LENGTH || id.startsWith(POOLED_PREFIX)) return { error: 'INVALID_REQUEST' };
    if (timeoutMs <= 0 || timeoutMs > config['transaction.max.timeout.ms'])
      return { error: 'INVALID_TRANSACTION_TIMEOUT' };
    if (!isSame(request.observed, this.standingOf(id))) return BUSY;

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
      const before = this.standingOf(id);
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

  async extend(request: ExtendRequest): Promise<Answered> {
    const { transactionalId: id, group } = request;
    const transactions = this.#transactions;
    if (group !== undefined) checkName('group', group);
    await transactions.awaitMarkers(id);
    const known = this.#recordOf(request);
    if ('error' in known) return known;
    if (isEnding(known) || numberToExtend(request.observed) !== numberToExtend(this.standingOf(id)))
      return BUSY;

    const partitions = [...new Set([...known.partitions, ...request.partitions])];
    const isNewGroup = group !== undefined && !known.groups.some(([name]) => name === group);
    const isOpen = known.state === 'Ongoing';
    if (isOpen && !isNewGroup && partitions.length === known.partitions.length) return DONE;
    const next: TransactionRecord = {
      ...known,
      ...(!isOpen && { number: known.number + 1, startedMs: transactions.ledger.clock.wallMs() }),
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

  /** The generation is checked now. Whoever takes a partition over before the decision waits for that. */
  stage(request: StageRequest): Outcomes | Refused {
    const { transactionalId: id, group } = request;
    const { ledger } = this.#transactions;
    const known = this.#recordOf(request);
    if ('error' in known) return known;
    const staged = known.groups.find(([name]) => name === group)?.[1];
    if (!staged || known.number !== request.observed.number) return WRONG_STATE;
    const { stagings = 0 } = known;
    if (stagings !== request.observed.stagings) return OVERTAKEN;

    // Before version 3, a producer cannot say which member it is.
    const claims = request.generation >= 0 || request.memberId !== '' || request.instanceId !== null;
    const hasHttpMembers = (ledger.state.groups.get(group)?.members.size ?? 0) > 0;
    const refused = claims || hasHttpMembers ? this.#groups.checkClaim(request) : undefined;
    if (refused) {
      this.#transactions.put(id, { ...known, doomed: true });
      return refused;
    }
    const fits = ([, committed]: KeyedCommit): boolean =>
      offsetBytes(committed) <= ledger.config['offset.metadata.max.bytes'];
    const offsets = [...new Map([...staged, ...request.offsets.filter(fits)])];
    const groups = known.groups.map((entry) => (entry[0] === group ? ([group, offsets] as const) : entry));
    if (transactionBytes({ ...known, groups }) > MAX_TRANSACTION_BYTES)
      return { error: 'INVALID_COMMIT_OFFSET_SIZE' };
    ledger.checkRoomForOffsets(ledger.ensureGroup(group), offsets);
    this.#transactions.put(id, { ...known, groups, stagings: stagings + 1 });
    return { errors: request.offsets.map((commit) => (fits(commit) ? 'NONE' : 'OFFSET_METADATA_TOO_LARGE')) };
  }

  async end(request: EndRequest): Promise<Answered> {
    const { transactionalId: id, commit } = request;
    const transactions = this.#transactions;
    const known = this.#recordOf(request);
    if ('error' in known) return known;
    if (known.number !== request.observed.number) return BUSY;
    if (known.state === 'Empty') return WRONG_STATE;
    if (known.state === 'Ongoing') {
      const { ledger } = transactions;
      const commits = commit && !known.doomed;
      const staged = known.groups
        .filter(([, offsets]) => commits && offsets.length > 0)
        .map(([group, offsets]) => [ledger.ensureGroup(group), offsets] as const);
      transactions.decide(id, commits);
      for (const [group, offsets] of staged) ledger.writeOffsets(group, offsets);
    }
    if (isCommitted(transactions.get(id) as TransactionRecord) !== commit) return WRONG_STATE;
    // The producer could not begin another any sooner.
    await transactions.awaitMarkers(id);
    return DONE;
  }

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

  /** The partitions for which an open transaction holds an offset of the group. */
  unstableIn(group: string): PartitionKey[] {
    const keys = new Set<PartitionKey>();
    for (const { groups } of this.#transactions.unfinished())
      for (const [key] of groups.find(([name]) => name === group)?.[1] ?? []) keys.add(key);
    return [...keys];
  }

  /** For when the group's offsets have passed into other hands, whose work a commit would overwrite. */
  doomStagedFor(group: string, keys?: readonly PartitionKey[]): void {
    const only = keys && new Set(keys);
    for (const [id, record] of this.#transactions.open()) {
      const staged = record.groups.find(([name]) => name === group)?.[1];
      if (!record.doomed && staged?.some(([key]) => only?.has(key) ?? true))
        this.#transactions.put(id, { ...record, doomed: true });
    }
  }

  #recordOf({
    transactionalId: id,
    producerId,
    producerEpoch,
  }: TransactionalProducer): TransactionRecord | Refused {
    if (id === '') return { error: 'INVALID_REQUEST' };
    const known = id.startsWith(POOLED_PREFIX) ? undefined : this.#transactions.get(id);
    if (known?.producerId !== producerId) return { error: 'INVALID_PRODUCER_ID_MAPPING' };
    return known.producerEpoch === producerEpoch && producerEpoch <= LAST_EPOCH ? known : FENCED;
  }
}
