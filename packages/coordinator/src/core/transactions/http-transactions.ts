import { HighwaterError, toFailure } from '@highwater/protocol';
import type {
  Admission,
  BeginRequest,
  Conditions,
  FinishReply,
  FinishRequest,
  NumberedTransaction,
} from '@highwater/rpc';
import type { GroupCoordinator } from '../groups/group-coordinator.ts';
import { staleCursor } from '../groups/http/cursor-commits.ts';
import { groupOfMember } from '../groups/http/sync-member.ts';
import type { FindKey, IdempotencyKeys } from '../idempotency-keys/idempotency-keys.ts';
import type { ReceiptRecord, TransactionRecord } from '../log/records.ts';
import {
  isCommitted,
  isUnfinished,
  POOLED_PREFIX,
  type TransactionStateManager,
} from './transaction-state-manager.ts';

/**
 * If a part's conditions hold, the function that makes its changes. If they do not, what the part's request
 * is told.
 */
type Verdict = (() => void) | NonNullable<Admission>;

/**
 * The transactions that brokers run for HTTP requests. One transaction has a part for each request that
 * shares it.
 */
export class HttpTransactions {
  readonly #transactions: TransactionStateManager;
  readonly #groups: GroupCoordinator;
  readonly #keys: IdempotencyKeys;

  constructor(transactions: TransactionStateManager, groups: GroupCoordinator, keys: IdempotencyKeys) {
    this.#transactions = transactions;
    this.#groups = groups;
    this.#keys = keys;
  }

  /**
   * Checks the conditions before `finish` does, so that a request that cannot commit writes nothing and
   * aborts no other.
   */
  begin({ producerId, number, timeoutMs, parts }: BeginRequest, find: FindKey): { admissions?: Admission[] } {
    const id = POOLED_PREFIX + producerId;
    const known = this.#transactions.get(id);
    const open = known?.number === number && known.state === 'Ongoing' ? known : undefined;
    if (!open && (number !== (known?.number ?? 0) + 1 || (known && isUnfinished(known)))) return {};

    // Room is checked only here, so a transaction that has stored its records never fails for lack of it.
    const noRoom = this.#keys.whyNoRoom();
    const admissions = parts.map((part) => {
      const verdict = this.#checkConditions(part, { producerId, number }, find);
      if (typeof verdict !== 'function') return verdict;
      return part.key && noRoom ? noRoom : null;
    });
    const admitted = parts.filter((_, index) => admissions[index] === null);
    if (admitted.length === 0) return { admissions };
    this.#transactions.put(id, {
      producerId,
      producerEpoch: number,
      number,
      state: 'Ongoing',
      timeoutMs,
      startedMs: open?.startedMs ?? this.#groups.context.clock.wallMs(),
      partitions: [...new Set([open, ...admitted].flatMap((part) => part?.partitions ?? []))],
      groups: [],
    });
    return { admissions };
  }

  /** Commits only if the conditions of every part still hold. A repeat gets the first outcome. */
  async finish(
    { producerId, number, commit, conditions }: FinishRequest,
    find: FindKey,
  ): Promise<FinishReply> {
    const id = POOLED_PREFIX + producerId;
    const known = this.#transactions.get(id);
    if (known?.number !== number) return { outcome: 'unknown', unmarked: [] };
    if (known.state === 'Ongoing') {
      const verdicts = conditions.map((part) =>
        this.#checkConditions(part, { producerId, number }, find, part.receipt),
      );
      const changes = verdicts.filter((verdict) => typeof verdict === 'function');
      const commits = commit && changes.length === verdicts.length;
      this.#transactions.decide(id, commits);
      if (commits) for (const change of changes) change();
    }
    const outcome = isCommitted(this.#transactions.get(id) as TransactionRecord) ? 'committed' : 'aborted';
    return { outcome, unmarked: await this.#transactions.awaitMarkers(id) };
  }

  #checkConditions(part: Conditions, transaction: NumberedTransaction, find: FindKey, receipt = ''): Verdict {
    const { key, commit } = part;
    const known = key && this.#keys.recognise(key, find);
    if (known && 'code' in known) return known;
    if (known) {
      const first = known.record as ReceiptRecord;
      const record = this.#transactions.get(POOLED_PREFIX + first.producerId);
      return { receipt: record?.number === first.number && isUnfinished(record) ? null : first.receipt };
    }
    try {
      const commitOffsets = commit && groupOfMember(this.#groups, commit).prepareTransaction(commit);
      return () => {
        commitOffsets?.();
        if (key) this.#keys.storeReceipt(key, transaction, receipt);
      };
    } catch (error) {
      if (!(error instanceof HighwaterError)) throw error;
      const name = JSON.stringify(commit?.member);
      if (error.code === 'UNKNOWN_MEMBER_ID')
        return toFailure(staleCursor(`Member ${name} has expired or left.`));
      if (error.code === 'FENCED_INSTANCE_ID')
        return toFailure(staleCursor(`Someone has joined as ${name} since this cursor was given.`));
      return toFailure(error);
    }
  }
}
