import { HighwaterError } from '@highwater/protocol';
import {
  CommitCursor,
  type CommittedOffset,
  type Cursor,
  type CursorPosition,
  decodeCursor,
  digestOf,
  EARLIEST,
  encodeCursor,
  type MemberSettings,
  type PartitionKey,
  type PollRef,
  partitionKey,
  SyncMember,
  type SyncMemberReply,
  splitPartitionKey,
  type Takeover,
  WatchMember,
} from '@highwater/rpc';
import { sleep } from '@highwater/runtime';
import type { Pages, PartitionPosition, PollRequest, PollResult } from '../consumer-api.ts';
import { isTransient } from '../membership/active-link.ts';
import { hasRecords } from '../partition/requests/visible-records.ts';
import type { GroupContext } from './context.ts';
import { allPartitions, checkLiveOffsets, listOffsets, withEpochs } from './offsets.ts';
import { Subscription } from './subscription.ts';

/** A waiting poll starts to watch for a rebalance only after this long, which saves a call when records come quickly. */
const WATCH_DELAY_MS = 20;
const NO_PAGES: Pages = { pages: [], gaps: [], unavailable: [] };

type Synced = Extract<SyncMemberReply, { outcome: 'synced' }>;
type Positions = ReadonlyMap<PartitionKey, CursorPosition>;

/** One poll of an HTTP member. It syncs with the coordinator, which commits the cursor and gives the assignment, and reads those partitions. */
export class Poll {
  readonly #context: GroupContext;
  readonly #request: PollRequest;
  readonly #signal: AbortSignal | undefined;
  readonly #owner: string;
  readonly #cursor: Cursor | undefined;
  readonly #ref: PollRef;
  readonly #startMs: number;
  #subscription: Subscription;
  #seeks = new Map<PartitionKey, number>();
  #isCommitPending = false;

  constructor(context: GroupContext, request: PollRequest, signal: AbortSignal | undefined) {
    const { group, member, cursor } = request;
    if (request.readAhead && cursor === undefined)
      throw new HighwaterError(
        'INVALID_REQUEST',
        'A poll with readAhead needs a cursor. Join without it first.',
      );
    this.#context = context;
    this.#request = request.readAhead ? { ...request, autoCommit: false, waitMs: 0 } : request;
    this.#signal = signal;
    this.#owner = digestOf(group, member);
    this.#cursor = cursor === undefined ? undefined : decodeCursor(cursor, this.#owner);
    this.#ref = {
      group,
      member,
      session: this.#cursor?.session ?? context.random.id(),
      pollId: context.random.id(),
    };
    this.#startMs = context.clock.monotonicMs();
    this.#subscription = new Subscription(context.router, request.topics);
    if (cursor === undefined) this.#subscription.checkAnyExists();
  }

  async run(): Promise<PollResult> {
    const result = await this.#syncAndRead();
    if (!this.#isCommitPending) return result;
    // A member that gets records will commit again, which covers this commit. A member that gets none may never poll
    // again, so its commit is awaited.
    if (result.pages.some(({ batches }) => hasRecords(batches))) return { ...result, isCommitPending: true };
    const { group, member, cursor = '' } = this.#request;
    const commit = { group, member, cursor, offsets: undefined };
    await this.#context.coordinator.call(CommitCursor, commit, { clientLeft: this.#signal });
    return result;
  }

  async #syncAndRead(): Promise<PollResult> {
    const cursor = this.#cursor;
    if (this.#request.seek.length > 0) await this.#checkSeeks();
    // Usually nothing has moved, so the records are read while the coordinator answers.
    const [first, early] = await Promise.all([
      this.#sync(false),
      cursor && this.#read(this.#afterSeeks(cursor.positions), 0),
    ]);
    let synced = first as Synced;
    let positions = this.#positionsOf(synced);
    const isUnmoved =
      positions.size === cursor?.positions.size &&
      synced.owned.every(
        ({ key, assignmentEpoch }) => cursor.positions.get(key)?.assignmentEpoch === assignmentEpoch,
      );
    if (early && isUnmoved && this.#isEnough(early)) return this.#result(synced, positions, early);

    for (;;) {
      const pages = await this.#readUntilChange(positions);
      if (this.#leftMs === 0 || hasBatches(pages) || pages.gaps.length > 0)
        return this.#result(synced, positions, pages);
      const next = await this.#sync(true);
      if (!next) return this.#result(synced, positions, NO_PAGES);
      synced = next;
      positions = this.#positionsOf(synced);
    }
  }

  get #leftMs(): number {
    return this.#signal?.aborted
      ? 0
      : Math.max(0, Math.ceil(this.#startMs + this.#request.waitMs - this.#context.clock.monotonicMs()));
  }

  async #checkSeeks(): Promise<void> {
    this.#seeks = new Map((await checkLiveOffsets(this.#context, this.#request.seek, this.#cursor)).live);
  }

  async #refreshTopics(): Promise<void> {
    const before = this.#subscription;
    this.#subscription = before.current;
    // A seek that was skipped because its topic was missing must be applied now that the topic exists.
    if (this.#subscription !== before) await this.#checkSeeks();
  }

  /** Joins or commits, and gets the assignment. Resolves to undefined if a newer poll has come, or the session has ended. */
  async #sync(resumed: boolean): Promise<Synced | undefined> {
    const { clock, coordinator } = this.#context;
    const { cursor, from, autoCommit, readAhead = false, host } = this.#request;
    const { group, member, session, pollId } = this.#ref;
    if (resumed) await this.#refreshTopics();
    const latest: [string, CommittedOffset[]][] = [];
    const heardOf: string[] = [];
    let takeover: Takeover | undefined;
    for (;;) {
      const reply = await coordinator.call(
        SyncMember,
        {
          group,
          member,
          session,
          pollId,
          settings: this.#settings,
          host,
          cursor,
          resumed,
          autoCommit,
          readAhead,
          from,
          latest,
          heardOf,
          takeover,
        },
        { clientLeft: this.#signal },
      );
      this.#isCommitPending = reply.outcome === 'synced' && reply.isCommitPending === true;
      if (reply.outcome === 'synced') return reply;
      if (reply.outcome === 'needs-latest') {
        for (const { id, name } of this.#subscription.topics.filter(({ id }) => reply.topicIds.includes(id)))
          latest.push([id, await this.#findLatest(name)]);
      } else if (reply.outcome === 'unheard') {
        await this.#subscription.hearOf(reply.topics);
        await this.#refreshTopics();
        heardOf.push(...reply.topics.map(({ id }) => id));
      } else if (reply.outcome === 'taken' && !this.#signal?.aborted) {
        takeover = { session: reply.session, waitedMs: clock.monotonicMs() - this.#startMs };
      } else if (resumed) return undefined;
      else
        throw new HighwaterError(
          'REQUEST_TIMED_OUT',
          'The join was held up, and someone may have taken the name since. Poll again to take it over.',
        );
    }
  }

  #findLatest(name: string): Promise<CommittedOffset[]> {
    const topic = this.#context.router.topic(name);
    return withEpochs(this.#context, topic, allPartitions(topic), () =>
      listOffsets(this.#context, topic, 'latest', this.#request.isolation),
    );
  }

  get #settings(): MemberSettings {
    const { strategy, sessionTimeoutMs, maxPollIntervalMs, clientId } = this.#request;
    const { topics, awaited } = this.#subscription;
    return { topics, awaited, strategy, sessionTimeoutMs, maxPollIntervalMs, clientId };
  }

  /** A partition continues from the cursor if its assignment epoch is unchanged, and otherwise from the committed offset. */
  #positionsOf({ owned }: Synced): Positions {
    const positions = owned.map(({ key, assignmentEpoch, committed, validInEpoch }) => {
      const held = this.#cursor?.positions.get(key);
      if (held?.assignmentEpoch !== assignmentEpoch)
        return [key, { assignmentEpoch, offset: committed ?? EARLIEST, validInEpoch }] as const;
      const rewoundFrom = held.rewoundFrom === committed ? committed : undefined;
      const lastFrom = held.readFrom ?? held.pendingFrom;
      const pendingFrom = lastFrom !== undefined && lastFrom >= (committed ?? 0) ? lastFrom : undefined;
      return [
        key,
        { assignmentEpoch, offset: held.offset, rewoundFrom, pendingFrom, validInEpoch: held.validInEpoch },
      ] as const;
    });
    return this.#afterSeeks(new Map(positions));
  }

  #afterSeeks(positions: Positions): Positions {
    if (this.#seeks.size === 0) return positions;
    return new Map(
      Array.from(positions, ([key, position]) => {
        const offset = this.#seeks.get(key);
        return [key, offset === undefined ? position : { ...position, offset, pendingFrom: undefined }];
      }),
    );
  }

  #withTopicNames(positions: Positions): PartitionPosition[] {
    const names = new Map(this.#subscription.topics.map(({ id, name }) => [id, name]));
    return [...positions].flatMap(([key, { offset, validInEpoch }]) => {
      const { topicId, partition } = splitPartitionKey(key);
      const topic = names.get(topicId);
      if (topic === undefined) return [];
      return { topic, topicId, partition, offset: offset === EARLIEST ? 'earliest' : offset, validInEpoch };
    });
  }

  #read(positions: Positions, waitMs: number, signal?: AbortSignal): Promise<Pages> {
    const paused = new Set(this.#request.paused.map(({ topic, partition }) => `${topic}/${partition}`));
    const active = this.#withTopicNames(positions).filter(
      ({ topic, partition }) => !paused.has(`${topic}/${partition}`),
    );
    // Each poll starts at another partition, so that a busy partition cannot starve the others.
    const first = (this.#cursor?.sequence ?? 0) % Math.max(1, active.length);
    const { maxRecords, maxBytes, minBytes, isolation } = this.#request;
    return this.#context.multiReader.read(
      [...active.slice(first), ...active.slice(0, first)],
      { maxRecords, maxBytes, minBytes: Math.max(1, minBytes), waitMs, isolation },
      signal,
    );
  }

  #isEnough({ pages }: Pages): boolean {
    return (
      this.#leftMs === 0 ||
      pages.reduce((sum, { batches }) => sum + batches.length, 0) >= Math.max(1, this.#request.minBytes)
    );
  }

  /** Stops waiting when the member should sync again: its partitions are to move, or its topics changed. */
  async #readUntilChange(positions: Positions): Promise<Pages> {
    if (this.#leftMs === 0) return this.#read(positions, 0);
    const ended = new AbortController();
    const end = (): void => ended.abort();
    const checkTopics = (): void => {
      if (this.#subscription.current !== this.#subscription) end();
    };
    checkTopics();
    const stopListening = this.#context.metadata.listen(checkTopics);
    this.#signal?.addEventListener('abort', end);
    this.#watch(ended.signal).then(end, end);
    try {
      return await this.#read(positions, this.#leftMs, ended.signal);
    } finally {
      end();
      stopListening();
      this.#signal?.removeEventListener('abort', end);
    }
  }

  async #watch(ended: AbortSignal): Promise<void> {
    const { clock, coordinator } = this.#context;
    for (;;) {
      await sleep(clock, WATCH_DELAY_MS, ended);
      const waitMs = this.#leftMs;
      if (ended.aborted || waitMs === 0) return;
      try {
        // This call is not aborted when the read ends, since an abort closes a connection, and each poll would cost one.
        const reply = await coordinator.callOnce(
          WatchMember,
          { ...this.#ref, waitMs },
          { waitMs, signal: this.#signal },
        );
        if (reply.mustSync) return;
      } catch (error) {
        if (!isTransient(error)) throw error;
      }
    }
  }

  #result({ secret, rebalancing, owned }: Synced, positions: Positions, read: Pages): PollResult {
    const assignment = this.#withTopicNames(positions).map(({ topic, partition, topicId }) => ({
      topic,
      partition,
      topicId,
    }));
    const gone = this.#subscription.unavailable;
    const cursorAfter = (nextOffsets: readonly number[], recordCounts: readonly number[] = []): string => {
      const next = new Map(positions);
      for (const [index, { topicId, partition, offset: start, validInEpoch }] of read.pages
        .slice(0, nextOffsets.length)
        .entries()) {
        const key = partitionKey(topicId, partition);
        const { assignmentEpoch, offset, rewoundFrom, pendingFrom } = next.get(key) as CursorPosition;
        const committedBeforeCut =
          start < offset ? owned.find((partition) => partition.key === key)?.committed : undefined;
        next.set(key, {
          assignmentEpoch,
          offset: nextOffsets[index] as number,
          rewoundFrom: committedBeforeCut ?? rewoundFrom,
          readFrom: recordCounts[index] ? start : undefined,
          pendingFrom: start < offset ? undefined : pendingFrom,
          validInEpoch,
        });
      }
      const sequence = (this.#cursor?.sequence ?? 0) + 1;
      return encodeCursor(
        { owner: this.#owner, session: this.#ref.session, sequence, positions: next },
        secret,
      );
    };
    const { pages, gaps, unavailable } = read;
    return { pages, gaps, unavailable: [...unavailable, ...gone], assignment, rebalancing, cursorAfter };
  }
}

function hasBatches({ pages }: Pages): boolean {
  return pages.some(({ batches }) => batches.length > 0);
}
