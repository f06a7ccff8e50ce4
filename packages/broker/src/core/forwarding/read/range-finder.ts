import { type Failure, type Isolation, toFailure } from '@highwater/protocol';
import { AwaitRecords, type AwaitRecordsReply, type PartitionKey, type PartitionRange } from '@highwater/rpc';
import { getOrInsert, Notifier } from '@highwater/runtime';
import type { PartitionId } from '@highwater/storage';
import { awaitRecords, hasNewsFor } from '../../partition/requests/read-many.ts';
import type { ClusterContext } from '../context.ts';
import { ELECTING } from '../router.ts';
import { type Positions, SharedProbes } from './shared-probes.ts';

const REPLY_TIMEOUT_MS = 2000;
/** How long a slow leader may hold up the records that others have. */
const STRAGGLER_WAIT_MS = 100;
const LONG_POLL_MS = 5000;
/** A prompt poll is a long poll that is sent at once. With this many open at a leader, new positions wait `GATHER_MS` and share one poll. */
const MAX_PROMPT_POLLS = 32;
/** A lower limit for readers whose last poll brought nothing, which leaves some prompt polls for busy partitions. */
const MAX_PROMPT_REPOLLS = 16;
const GATHER_MS = 50;
/** How long a probe's ranges are remembered. */
const RECENT_MS = 250;

export interface Wanted {
  readonly id: PartitionId;
  readonly key: PartitionKey;
  readonly offset: number;
}

export interface Findings {
  /** The offset ranges of the partitions that have records at the wanted offset, or that lack that offset. */
  readonly ranges: Map<PartitionKey, PartitionRange>;
  readonly failures: Map<PartitionKey, Failure>;
}

/** The reply is undefined if the call failed. */
type ReplyListener = (reply: AwaitRecordsReply | undefined) => void;

/** The open long poll that covers a partition. */
interface Parked {
  readonly offset: number;
  readonly leaderEpoch: number;
  readonly listeners: Set<ReplyListener>;
}

interface Poll {
  readonly wanted: Wanted[];
  readonly listeners: Set<ReplyListener>;
}

/** The calls to one leader. */
interface Link {
  readonly probes: SharedProbes;
  /** Gathered polls do not count, or enough of them would make every later position gather too. */
  promptPolls: number;
  gathering: Poll | undefined;
}

/**
 * Learns from leaders which partitions have records. A probe asks and is answered at once. A wait uses long polls,
 * which the waiting readers share.
 */
export class RangeFinder {
  readonly #context: ClusterContext;
  readonly #isolation: Isolation;
  readonly #parked = new Map<PartitionKey, Parked>();
  readonly #links = new Map<number, Link>();
  readonly #recent = new Map<PartitionKey, PartitionRange>();
  #recentSinceMs = 0;

  constructor(context: ClusterContext, isolation: Isolation) {
    this.#isolation = isolation;
    this.#context = context;
  }

  /** With `hurry`, the probe does not wait for a slow leader once another leader has reported records. */
  async probe(wanted: readonly Wanted[], hurry: boolean): Promise<Findings> {
    const findings: Findings = { ranges: new Map(), failures: new Map() };
    const { clock, router } = this.#context;
    const answered = new Notifier(clock);
    let unanswered = 0;
    for (const [leader, group] of router.groupByLeader(wanted)) {
      if (leader === null) {
        for (const { id, key } of group)
          findings.failures.set(key, router.whyHopeless(id, false) ?? ELECTING);
        continue;
      }
      unanswered++;
      void this.#linkTo(leader)
        .probes.ask(positionsOf(group))
        .then(
          ({ ranges, notLeader }) => {
            const recent = this.#recentRanges();
            for (const range of ranges) {
              findings.ranges.set(range.key, range);
              recent.set(range.key, range);
            }
            const refused = new Set(notLeader);
            for (const { id, key } of group)
              if (refused.has(key)) findings.failures.set(key, router.whyHopeless(id, true) ?? ELECTING);
          },
          (error: unknown) => {
            for (const { key } of group) findings.failures.set(key, toFailure(error));
          },
        )
        .then(() => {
          unanswered--;
          answered.notify();
        });
    }
    await answered.until(() => unanswered === 0, STRAGGLER_WAIT_MS);
    await answered.until(() => unanswered === 0 || (hurry && findings.ranges.size > 0), 2 * REPLY_TIMEOUT_MS);
    return findings;
  }

  /** What a probe found a moment ago. The log may have grown, or lost its oldest records, since. */
  recentRange(key: PartitionKey): PartitionRange | undefined {
    return this.#recentRanges().get(key);
  }

  /**
   * Resolves to no ranges at the timeout, and when a partition is in trouble, which a probe then explains.
   * It also does so when `isOutdated` is true after a change to the metadata.
   */
  async wait(
    wanted: readonly Wanted[],
    timeoutMs: number,
    signal?: AbortSignal,
    isOutdated = (): boolean => false,
  ): Promise<PartitionRange[]> {
    const { clock } = this.#context;
    const deadlineMs = clock.monotonicMs() + timeoutMs;
    const offsets = new Map(wanted.map(({ key, offset }) => [key, offset]));
    const found: PartitionRange[] = [];
    const woken = new Notifier(clock);
    let inTrouble = false;
    const onReply: ReplyListener = (reply) => {
      inTrouble ||= !reply || reply.notLeader.some((key) => offsets.has(key));
      for (const range of reply?.ranges ?? []) {
        const offset = offsets.get(range.key);
        if (offset !== undefined && hasNewsFor(offset, range)) found.push(range);
      }
      woken.notify();
    };
    const stopListening = this.#context.metadata.listen(() => woken.notify());
    let maxPromptPolls = MAX_PROMPT_POLLS;
    while (found.length === 0 && !inTrouble && !signal?.aborted && clock.monotonicMs() < deadlineMs) {
      if (isOutdated()) break;
      const calls = this.#park(wanted, maxPromptPolls);
      maxPromptPolls = MAX_PROMPT_REPOLLS;
      if (!calls) break;
      for (const listeners of calls) listeners.add(onReply);
      await woken.wait(deadlineMs - clock.monotonicMs(), signal);
      for (const listeners of calls) listeners.delete(onReply);
    }
    stopListening();
    return found;
  }

  #recentRanges(): Map<PartitionKey, PartitionRange> {
    const nowMs = this.#context.clock.monotonicMs();
    if (nowMs - this.#recentSinceMs > RECENT_MS) {
      this.#recent.clear();
      this.#recentSinceMs = nowMs;
    }
    return this.#recent;
  }

  /** The long polls that cover the positions, or undefined if a partition has no leader. */
  #park(wanted: readonly Wanted[], maxPromptPolls: number): Set<Set<ReplyListener>> | undefined {
    const epochOf = (id: PartitionId): number => this.#context.router.stateOf(id)?.leader_epoch ?? -1;
    const uncovered = wanted.filter(({ id, key, offset }) => {
      const parked = this.#parked.get(key);
      return !parked || parked.offset > offset || parked.leaderEpoch !== epochOf(id);
    });
    for (const [leader, group] of this.#context.router.groupByLeader(uncovered)) {
      if (leader === null) return undefined;
      const link = this.#linkTo(leader);
      const isPrompt = leader === this.#context.brokerId || link.promptPolls < maxPromptPolls;
      const poll = isPrompt ? newPoll() : this.#gathering(leader, link);
      for (const item of group) {
        const { id, key, offset } = item;
        poll.wanted.push(item);
        this.#parked.set(key, { offset, leaderEpoch: epochOf(id), listeners: poll.listeners });
      }
      if (!isPrompt) continue;
      link.promptPolls++;
      void this.#send(leader, poll, () => link.promptPolls--);
    }
    return new Set(wanted.map(({ key }) => (this.#parked.get(key) as Parked).listeners));
  }

  #gathering(leader: number, link: Link): Poll {
    if (link.gathering) return link.gathering;
    const poll = newPoll();
    link.gathering = poll;
    this.#context.clock.after(GATHER_MS, () => {
      link.gathering = undefined;
      void this.#send(leader, poll);
    });
    return poll;
  }

  async #send(leader: number, { wanted, listeners }: Poll, onEnd?: () => void): Promise<void> {
    const reply = await this.#ask(leader, positionsOf(wanted), LONG_POLL_MS).catch(() => undefined);
    onEnd?.();
    for (const { key } of wanted)
      if (this.#parked.get(key)?.listeners === listeners) this.#parked.delete(key);
    for (const listener of listeners) listener(reply);
  }

  #linkTo(leader: number): Link {
    return getOrInsert(this.#links, leader, () => ({
      probes: new SharedProbes((positions) => this.#ask(leader, positions, 0)),
      promptPolls: 0,
      gathering: undefined,
    }));
  }

  #ask(leader: number, positions: Positions, waitMs: number): Promise<AwaitRecordsReply> {
    const { router, replicas, brokerId, clock } = this.#context;
    const request = { positions, isolation: this.#isolation, waitMs };
    if (leader === brokerId) return awaitRecords(replicas, request, clock);
    return router.call(leader, AwaitRecords, request, { timeoutMs: waitMs + REPLY_TIMEOUT_MS });
  }
}

function newPoll(): Poll {
  return { wanted: [], listeners: new Set() };
}

function positionsOf(wanted: readonly Wanted[]): Positions {
  return wanted.map(({ key, offset }) => [key, offset]);
}
