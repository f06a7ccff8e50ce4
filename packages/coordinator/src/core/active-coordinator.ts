import type { SyncMemberReply, SyncMemberRequest } from '@highwater/rpc';
import type { Timer } from '@highwater/runtime';
import type { CoordinatorContext } from './context.ts';
import { GroupCoordinator } from './groups/group-coordinator.ts';
import { syncMember } from './groups/http/sync-member.ts';
import { BlockReader } from './idempotency-keys/block-reader.ts';
import { IdempotencyKeys } from './idempotency-keys/idempotency-keys.ts';
import { KeyCleaner } from './idempotency-keys/key-cleaner.ts';
import type { StatePartition } from './log/state-partition.ts';
import { sweepGroups, sweepIntervalMs } from './offsets/expiry.ts';
import { KafkaOffsets } from './offsets/kafka-offsets.ts';
import { HttpTransactions } from './transactions/http-transactions.ts';
import { KafkaTransactions } from './transactions/kafka-transactions.ts';
import { MarkerSender } from './transactions/marker-sender.ts';
import { TransactionStateManager } from './transactions/transaction-state-manager.ts';

const TICK_MS = 100;
/** A tick this late means that the process was paused, and could not have heard from anyone. */
const PAUSE_MS = 1000;
/** How long a coordinator that has been replaced can go on answering Kafka heartbeats with success. */
const HEARTBEATS_CONFIRMED_FOR_MS = 2000;
/** How long a coordinator that has been replaced can go on answering polls, which may then repeat records. */
const POLLS_CONFIRMED_FOR_MS = 500;

/**
 * All that exists only while this coordinator is active, from its committed takeover until it steps down.
 * The `serve` methods decide which append a reply waits for, and a timer runs expiry.
 */
export class ActiveCoordinator {
  readonly groups: GroupCoordinator;
  readonly kafkaOffsets: KafkaOffsets;
  readonly keys: IdempotencyKeys;
  readonly transactions: TransactionStateManager;
  readonly httpTransactions: HttpTransactions;
  readonly kafkaTransactions: KafkaTransactions;
  readonly #context: CoordinatorContext;
  readonly #partition: StatePartition;
  readonly #keyCleaner: KeyCleaner;
  #timer: Timer;
  #lastTickMs: number;
  #nextSweepMs = 0;
  /** How many topics had been deleted at the last sweep. Another deletion brings the next sweep forward. */
  #sweptDeletions = 0;

  constructor(context: CoordinatorContext, partition: StatePartition) {
    this.#context = context;
    this.#partition = partition;
    this.transactions = new TransactionStateManager(context, new MarkerSender(context, partition));
    this.groups = new GroupCoordinator(context, this.transactions);
    this.kafkaOffsets = new KafkaOffsets(this.groups);
    this.keys = new IdempotencyKeys(context, new BlockReader(partition, context.log), (topicId) =>
      partition.image.deletions.has(topicId),
    );
    this.#keyCleaner = new KeyCleaner(context);
    this.httpTransactions = new HttpTransactions(this.transactions, this.groups, this.keys);
    this.kafkaTransactions = new KafkaTransactions(this.transactions, this.groups);
    this.#lastTickMs = context.clock.monotonicMs();
    this.#timer = context.clock.after(TICK_MS, () => this.#tick());
  }

  /** Holds the reply, or the error, until an append has shown that the state was current and is now durable. */
  async serve<Reply>(handle: () => Reply | Promise<Reply>): Promise<Reply> {
    this.#context.log.checkOpen();
    try {
      return await handle();
    } finally {
      await this.#context.log.barrier();
    }
  }

  /**
   * Answers a poll at once if the group's only uncommitted changes are offsets that polls moved forwards. The
   * reply then rests on committed assignments and on records that members have handled, so a failover can
   * only make records repeat.
   */
  async servePoll(request: SyncMemberRequest): Promise<SyncMemberReply> {
    const { log, state, groupStore } = this.groups.context;
    let mustWait = true;
    log.checkOpen();
    try {
      const reply = syncMember(this.groups, request);
      const group = state.groups.get(request.group);
      if (reply.outcome !== 'synced' || !group || request.cursor === undefined || request.resumed)
        return reply;
      mustWait = groupStore.hasUncommittedWrites(group) || !this.#isConfirmedWithin(POLLS_CONFIRMED_FOR_MS);
      const isCommitPending = !mustWait && request.autoCommit && groupStore.hasUncommittedLazyWrites(group);
      return { ...reply, isCommitPending };
    } finally {
      if (mustWait) await log.barrier();
    }
  }

  /** Serves a change that no client waits for. It starts no append, which would delay the next urgent one. */
  async serveLazily(handle: () => void): Promise<void> {
    this.#context.log.checkOpen();
    handle();
    await this.#context.log.lazyBarrier();
  }

  /** Serves a request that makes all its changes before its first `await`, so the append can run while it waits. */
  async serveThenWait<Reply>(handle: () => Promise<Reply>): Promise<Reply> {
    this.#context.log.checkOpen();
    const [reply] = await Promise.all([handle(), this.#context.log.barrier()]);
    return reply;
  }

  /**
   * Resolves once a recent append shows that this coordinator is active. That is enough for a reply that
   * promises nothing.
   */
  async confirmRecentlyActive(): Promise<void> {
    this.#context.log.checkOpen();
    if (!this.#isConfirmedWithin(HEARTBEATS_CONFIRMED_FOR_MS)) await this.#context.log.barrier();
  }

  close(): void {
    this.#timer.cancel();
    this.groups.close();
    this.transactions.close();
  }

  #isConfirmedWithin(durationMs: number): boolean {
    return this.#context.clock.monotonicMs() - this.#context.log.confirmedMs <= durationMs;
  }

  #tick(): void {
    const { clock, config, log } = this.#context;
    const nowMs = clock.monotonicMs();
    const wasUnreachable = nowMs - this.#lastTickMs > PAUSE_MS || log.isStalled;
    this.#lastTickMs = nowMs;
    this.#timer = clock.after(TICK_MS, () => this.#tick());
    if (wasUnreachable) {
      this.groups.renewSessions();
      return;
    }

    this.groups.expireMembers();
    this.transactions.expire();
    log.flush();
    this.#keyCleaner.tick();
    const { deletions } = this.#partition.image;
    if (nowMs < this.#nextSweepMs && deletions.size === this.#sweptDeletions) return;
    if (!sweepGroups(this.groups, (topicId) => deletions.has(topicId))) return;
    this.#nextSweepMs = nowMs + sweepIntervalMs(config);
    this.#sweptDeletions = deletions.size;
  }
}
