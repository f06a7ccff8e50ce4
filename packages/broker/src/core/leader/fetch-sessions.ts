import { hostsOf } from '@highwater/metadata';
import { HighwaterError, Notifier } from '@highwater/protocol';
import type {
  FetchedPartition,
  FetchPosition,
  FetchSessionRef,
  PartitionKey,
  ReplicaFetchReply,
  ReplicaFetchRequest,
} from '@highwater/service';
import type { BrokerContext } from '../context.ts';
import type { CopyThrottle } from '../replication/copy-throttle.ts';
import type { Replica } from '../replication/replica.ts';
import type { FollowerContact, Leadership } from './leadership.ts';
import { correctionFor, giveWayIfBehind } from './log-comparison.ts';

interface Session extends FollowerContact {
  readonly number: number;
  sequence: number;
  lastSeenMs: number;
  /** Kept even for an epoch that this broker does not lead yet, so the follower need not ask again. */
  readonly positions: Map<PartitionKey, FetchPosition>;
  /** The partitions with something to tell, longest waiting first. */
  readonly pending: Set<PartitionKey>;
  /** Those with records to send, which a move's throttle holds back. */
  readonly throttled: Set<PartitionKey>;
  /** Until when the follower's own throttle wants none of these. */
  readonly heldUntilMs: Map<PartitionKey, number>;
  /** Some of it is more than a new high watermark, which can wait for the next reply. */
  urgent: boolean;
  wokenSequence: number;
  readonly wake: Notifier;
}

/** The leader's end of replication: one session and one long poll for each follower. */
export class FetchSessions {
  readonly #context: BrokerContext;
  readonly #replicas: ReadonlyMap<PartitionKey, Replica>;
  readonly #throttle: CopyThrottle;
  readonly #sessions = new Map<number, Session>();

  constructor(context: BrokerContext, replicas: ReadonlyMap<PartitionKey, Replica>, throttle: CopyThrottle) {
    this.#context = context;
    this.#replicas = replicas;
    this.#throttle = throttle;
  }

  async fetch(request: ReplicaFetchRequest): Promise<ReplicaFetchReply> {
    const session = this.#sessionFor(request);
    session.lastSeenMs = this.#context.clock.monotonicMs();
    for (const key of request.forgotten) {
      session.positions.delete(key);
      session.heldUntilMs.delete(key);
      this.#replicas.get(key)?.leadership?.forgetFetch(session.follower);
    }
    for (const position of request.positions) {
      session.positions.set(position.key, position);
      if (position.copyDelayMs)
        session.heldUntilMs.set(position.key, session.lastSeenMs + position.copyDelayMs);
      else session.heldUntilMs.delete(position.key);
      this.#admit(session, position);
    }
    // The first request never waits, as a wake-up could arrive before its session exists.
    const mayWait = request.sequence > 0 && request.waitMs > 0 && session.wokenSequence !== request.sequence;
    if (mayWait && !session.urgent) {
      let { waitMs } = request;
      for (const key of session.throttled) waitMs = Math.min(waitMs, this.#copyDelayMs(session, key));
      if (waitMs > 0) await session.wake.wait(waitMs);
    }
    return this.#collect(session, request);
  }

  wake(ref: FetchSessionRef): void {
    const session = this.#sessions.get(ref.follower);
    if (session?.incarnation !== ref.incarnation || session.number !== ref.session) return;
    session.wokenSequence = Math.max(session.wokenSequence, ref.sequence);
    if (session.sequence === ref.sequence) session.wake.notify();
  }

  /** The replica has just begun to lead. */
  admitWaiting({ key, state }: Replica): void {
    for (const id of hostsOf(state)) {
      const session = this.#sessions.get(id);
      const position = session?.positions.get(key);
      if (session && position) this.#admit(session, position);
    }
  }

  announce({ key, state }: Replica, news: 'records' | 'high-watermark'): void {
    for (const id of hostsOf(state)) {
      const session = this.#sessions.get(id);
      if (!session?.positions.has(key) || session.throttled.has(key)) continue;
      session.pending.add(key);
      if (news === 'records') this.#hurry(session);
    }
  }

  #sessionFor(ref: FetchSessionRef): Session {
    const known = this.#sessions.get(ref.follower);
    const current = known?.incarnation === ref.incarnation ? known : undefined;
    if (current?.number === ref.session && current.sequence + 1 === ref.sequence) {
      current.sequence = ref.sequence;
      return current;
    }
    if (ref.sequence !== 0 || (current && current.number >= ref.session)) {
      throw new HighwaterError(
        'FETCH_SESSION_ID_NOT_FOUND',
        'The fetch is not the next one of a known session.',
      );
    }
    for (const key of known?.positions.keys() ?? [])
      this.#replicas.get(key)?.leadership?.forgetFetch(ref.follower);
    const session: Session = {
      follower: ref.follower,
      incarnation: ref.incarnation,
      number: ref.session,
      sequence: 0,
      lastSeenMs: 0,
      positions: new Map(),
      pending: new Set(),
      throttled: new Set(),
      heldUntilMs: new Map(),
      urgent: false,
      wokenSequence: -1,
      wake: new Notifier(this.#context.clock),
    };
    this.#sessions.set(ref.follower, session);
    return session;
  }

  #leadershipFor(session: Session, position: FetchPosition): Leadership | undefined {
    const leadership = this.#replicas.get(position.key)?.leadership;
    if (leadership?.state.leader_epoch !== position.leaderEpoch) return undefined;
    return hostsOf(leadership.state).includes(session.follower) ? leadership : undefined;
  }

  #admit(session: Session, position: FetchPosition): void {
    const leadership = this.#leadershipFor(session, position);
    if (!leadership) return;
    const correction = correctionFor(leadership, session.follower, position);
    const replica = this.#replicas.get(position.key) as Replica;
    if (correction && giveWayIfBehind(replica, leadership, session.follower, position, correction)) return;
    session.throttled.delete(position.key);
    if (correction) leadership.forgetFetch(session.follower);
    else leadership.recordFetch(session, position);
    const regainsClaim = position.claimLost && leadership.holdsAllCommitted(position);
    session.pending.add(position.key);
    const { startOffset, endOffset } = leadership.log;
    const isBehind =
      (position.endOffset < endOffset && !position.diskFull) || position.startOffset < startOffset;
    if (correction || regainsClaim || isBehind) this.#hurry(session);
  }

  /** Until the throttles of both brokers let more of a move's records pass. */
  #copyDelayMs(session: Session, key: PartitionKey): number {
    const replica = this.#replicas.get(key);
    const nowMs = this.#context.clock.monotonicMs();
    const heldMs = (session.heldUntilMs.get(key) ?? nowMs) - nowMs;
    return replica ? Math.ceil(Math.max(this.#throttle.delayMs(replica), heldMs)) : 0;
  }

  #hurry(session: Session): void {
    if (session.urgent) return;
    session.urgent = true;
    // Appends that arrive in the same turn then share the reply.
    this.#context.clock.defer(() => session.urgent && session.wake.notify());
  }

  async #collect(session: Session, request: ReplicaFetchRequest): Promise<ReplicaFetchReply> {
    const partitions: FetchedPartition[] = [];
    const batches: Buffer[] = [];
    let bytesLeft = request.maxBytes;
    session.urgent = false;
    for (const key of [...session.throttled, ...session.pending]) {
      if (bytesLeft <= 0) {
        session.urgent = true;
        break;
      }
      session.pending.delete(key);
      session.throttled.delete(key);
      const replica = this.#replicas.get(key);
      const position = session.positions.get(key);
      const leadership = position && this.#leadershipFor(session, position);
      if (!replica || !position || !leadership) continue;

      const { log, highWatermark } = leadership;
      const answer = { key, leaderEpoch: position.leaderEpoch, highWatermark, startOffset: log.startOffset };
      const correction = correctionFor(leadership, session.follower, position);
      const caughtUp = (position.unverified && leadership.holdsAllCommitted(position)) || undefined;
      if (correction && !('restartAt' in correction)) {
        partitions.push({ ...answer, ...correction });
      } else if (correction) {
        const producers = batches.push(log.producersBeforeStart()) - 1;
        partitions.push({
          ...answer,
          restart: { offset: correction.restartAt, producers, tombstoneHorizon: log.tombstoneHorizon },
        });
      } else if (position.claimLost && leadership.holdsAllCommitted(position)) {
        partitions.push({ ...answer, caughtUp: true });
      } else if (position.endOffset === log.endOffset || position.diskFull) {
        partitions.push({ ...answer, caughtUp });
      } else {
        const isThrottled = this.#throttle.appliesTo(replica, session.follower);
        if (isThrottled && this.#copyDelayMs(session, key) > 0) {
          session.throttled.add(key);
          continue;
        }
        const maxBytes = Math.min(
          bytesLeft,
          request.partitionMaxBytes,
          position.copyBytes ?? bytesLeft,
          isThrottled ? this.#throttle.burstBytes(replica) : bytesLeft,
        );
        const records = await log
          .read({ offset: position.endOffset, endOffset: log.endOffset, maxBytes })
          .catch((error: unknown) => replica.fail(log, error));
        if (!records || leadership.ended) continue;
        if (correctionFor(leadership, session.follower, position)) {
          // Retention or compaction overtook the follower during the read.
          session.pending.add(key);
          this.#hurry(session);
          continue;
        }
        bytesLeft -= records.length;
        if (isThrottled) this.#throttle.charge(replica, records.length);
        partitions.push({
          ...answer,
          caughtUp,
          records: batches.push(records) - 1,
          ageMs: log.ageOf(position.endOffset),
        });
      }
    }
    return { partitions, batches };
  }
}
