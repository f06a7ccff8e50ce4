import type { CoordinatorConfig } from '@highwater/config';
import type { SyncMemberReply, SyncMemberRequest } from '@highwater/rpc';
import type { Logger, Timer } from '@highwater/runtime';
import type { Environment } from '@highwater/service';
import { expireGroup, sweepIntervalMs } from './groups/expiry.ts';
import { Groups } from './groups/groups.ts';
import { Ledger } from './groups/ledger.ts';
import { BlockReader } from './keys/block-reader.ts';
import { IdempotencyKeys } from './keys/idempotency-keys.ts';
import { KeyKeeper } from './keys/key-keeper.ts';
import type { Committer } from './log/committer.ts';
import type { CoordinatorState } from './log/state.ts';
import type { StatePartition } from './log/state-partition.ts';
import { HttpTransactions } from './transactions/http-transactions.ts';
import { KafkaTransactions } from './transactions/kafka-transactions.ts';
import { MarkerSender } from './transactions/marker-sender.ts';
import { Transactions } from './transactions/transactions.ts';

const TICK_MS = 100;
/** A tick this late means that the process was paused, and could not have heard from anyone. */
const PAUSE_MS = 1000;
/** How long a replaced coordinator can go on telling members that all is well. */
const CONFIRMED_FOR_MS = 2000;
/** How long it can go on answering polls, which may then repeat records. */
const POLLS_CONFIRMED_FOR_MS = 500;

/** One spell as the active coordinator, from its committed takeover on. */
export class Term {
  readonly ledger: Ledger;
  readonly groups: Groups;
  readonly keys: IdempotencyKeys;
  readonly transactions: Transactions;
  readonly httpTransactions: HttpTransactions;
  readonly kafkaTransactions: KafkaTransactions;
  readonly #keyKeeper: KeyKeeper;
  readonly #committer: Committer;
  readonly #partition: StatePartition;
  readonly #logger: Logger;
  #timer: Timer;
  #lastTickMs: number;
  #nextSweepMs = 0;
  #sweptDeletions = 0;

  constructor(
    environment: Environment,
    config: CoordinatorConfig,
    partition: StatePartition,
    state: CoordinatorState,
    committer: Committer,
  ) {
    this.#committer = committer;
    this.#partition = partition;
    this.#logger = environment.logger;
    this.ledger = new Ledger(environment, config, state, committer, (name) =>
      partition.image.topics.get(name),
    );
    this.groups = new Groups(this.ledger);
    this.keys = new IdempotencyKeys(this.ledger, new BlockReader(partition, committer), (topicId) =>
      partition.image.deletions.has(topicId),
    );
    this.#keyKeeper = new KeyKeeper(this.ledger, committer);
    const sender = new MarkerSender(environment, partition);
    this.transactions = new Transactions(this.ledger, committer, sender, environment.fail);
    this.httpTransactions = new HttpTransactions(this.transactions, this.groups, this.keys);
    this.kafkaTransactions = new KafkaTransactions(this.transactions, this.groups.kafka);
    this.#lastTickMs = environment.clock.monotonicMs();
    this.#timer = environment.clock.after(TICK_MS, () => this.#tick());
  }

  /** Answers, refusals too, only once an append has shown that the state was current and is now durable. */
  async serve<Reply>(handle: () => Reply | Promise<Reply>): Promise<Reply> {
    this.#committer.checkOpen();
    try {
      return await handle();
    } finally {
      await this.#committer.barrier();
    }
  }

  /**
   * Answers a poll at once if the group's only uncommitted changes are offsets that polls moved forwards. The reply then
   * rests on committed grants and on records that members have handled, so a failover can only make records repeat.
   */
  async servePoll(request: SyncMemberRequest, sync: () => SyncMemberReply): Promise<SyncMemberReply> {
    const { ledger } = this;
    let mustWait = true;
    this.#committer.checkOpen();
    try {
      const reply = sync();
      const group = ledger.state.groups.get(request.group);
      if (reply.outcome !== 'synced' || !group || request.cursor === undefined || request.resumed)
        return reply;
      mustWait = ledger.hasPendingChanges(group) || !this.#isConfirmedWithin(POLLS_CONFIRMED_FOR_MS);
      return {
        ...reply,
        isCommitPending: !mustWait && request.autoCommit && ledger.hasPendingLazyCommits(group),
      };
    } finally {
      if (mustWait) await this.#committer.barrier();
    }
  }

  /** As `serve`, for a change that no client waits for. An append of its own would delay the next one that matters. */
  async serveLazily(handle: () => void): Promise<void> {
    this.#committer.checkOpen();
    handle();
    await this.#committer.lazyBarrier();
  }

  /** For a request that makes its changes at once, and then only waits: the append goes on meanwhile. */
  async serveThenWait<Reply>(handle: () => Promise<Reply>): Promise<Reply> {
    this.#committer.checkOpen();
    const [reply] = await Promise.all([handle(), this.#committer.barrier()]);
    return reply;
  }

  /** For an answer that changes nothing and promises nothing, which a recent append is enough for. */
  async reassure(): Promise<void> {
    this.#committer.checkOpen();
    if (!this.#isConfirmedWithin(CONFIRMED_FOR_MS)) await this.#committer.barrier();
  }

  close(): void {
    this.#timer.cancel();
    this.groups.close();
    this.transactions.close();
  }

  #isConfirmedWithin(durationMs: number): boolean {
    return this.ledger.clock.monotonicMs() - this.#committer.confirmedMs <= durationMs;
  }

  #tick(): void {
    const { clock } = this.ledger;
    const nowMs = clock.monotonicMs();
    const wasDeaf = nowMs - this.#lastTickMs > PAUSE_MS || this.#committer.isStalled;
    this.#lastTickMs = nowMs;
    this.#timer = clock.after(TICK_MS, () => this.#tick());
    if (wasDeaf) {
      this.groups.renewSessions();
      return;
    }

    this.groups.expireMembers();
    this.transactions.expire();
    this.#committer.flush();
    this.#keyKeeper.tick();
    const { deletions } = this.#partition.image;
    if (nowMs < this.#nextSweepMs && deletions.size === this.#sweptDeletions) return;
    if (!this.#sweepGroups()) return;
    this.#nextSweepMs = nowMs + sweepIntervalMs(this.ledger.config);
    this.#sweptDeletions = deletions.size;
  }

  /** Drops deleted topics' offsets, and whatever has expired. False if there is more to do. */
  #sweepGroups(): boolean {
    const { ledger } = this;
    const { deletions } = this.#partition.image;
    const inTransactions = new Set(
      [...this.transactions.unfinished()].flatMap(({ groups }) => groups.map(([name]) => name)),
    );
    for (const group of ledger.state.groups.values()) {
      ledger.forgetTopics(group, (topicId) => deletions.has(topicId));
      const topicIds = inTransactions.has(group.name) ? [] : expireGroup(ledger, group);
      if (topicIds.length > 0)
        this.#logger.info({ group: group.name, topicIds }, 'offsets expired (offsets.retention.minutes)');
      if (ledger.isAppendFull) return false;
    }
    return true;
  }
}
