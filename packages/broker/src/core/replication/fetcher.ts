import { HighwaterError, messageOf } from '@highwater/protocol';
import {
  type FetchedPartition,
  type FetchPosition,
  type FetchSessionRef,
  type LogEnd,
  type PartitionKey,
  ReplicaFetch,
  type ReplicaFetchRequest,
  WakeReplicaFetch,
} from '@highwater/service';
import type { Log } from '@highwater/storage';
import type { BrokerContext } from '../context.ts';
import type { LocalMetadata } from '../membership/local-metadata.ts';
import type { CopyThrottle } from './copy-throttle.ts';
import type { Replica } from './replica.ts';

const RETRY_DELAY_MS = 100;
const REPLY_TIMEOUT_MS = 5000;

/** The follower's end of replication: pulls every partition that one leader has for this broker. */
export class Fetcher {
  readonly #context: BrokerContext;
  readonly #metadata: LocalMetadata;
  readonly #leader: number;
  readonly #nextSession: () => number;
  readonly #throttle: CopyThrottle;
  readonly #replicas = new Map<PartitionKey, Replica>();
  /** The leader's idea of these is out of date. */
  readonly #changed = new Set<Replica>();
  readonly #forgotten = new Set<PartitionKey>();
  #running = false;
  /** The request that the leader may be holding, until it is told to let go. */
  #parked: { readonly address: string; readonly ref: FetchSessionRef } | undefined;
  /** Aborts when the leader restarts or has nothing more for this broker, as a frozen one would not reply. */
  #connection: { readonly incarnation: string; readonly abort: AbortController } | undefined;

  constructor(
    context: BrokerContext,
    metadata: LocalMetadata,
    leader: number,
    nextSession: () => number,
    throttle: CopyThrottle,
  ) {
    this.#context = context;
    this.#metadata = metadata;
    this.#leader = leader;
    this.#nextSession = nextSession;
    this.#throttle = throttle;
  }

  /** Starts to follow the replica, or tells the leader what changed about it. */
  follow(replica: Replica): void {
    this.#replicas.set(replica.key, replica);
    this.#forgotten.delete(replica.key);
    this.#changed.add(replica);
    if (this.#metadata.image.brokers.get(this.#leader)?.incarnation !== this.#connection?.incarnation) {
      this.#connection?.abort.abort();
    }
    this.#wakeLeader();
    if (this.#running) return;
    this.#running = true;
    this.#context.clock.defer(() => this.#run().catch(this.#context.fail));
  }

  unfollow(replica: Replica): void {
    if (!this.#replicas.delete(replica.key)) return;
    this.#changed.delete(replica);
    this.#forgotten.add(replica.key);
    if (this.#replicas.size === 0) this.#connection?.abort.abort();
  }

  async #run(): Promise<void> {
    while (this.#replicas.size > 0) {
      const leader = this.#metadata.image.brokers.get(this.#leader);
      const abort = new AbortController();
      try {
        if (!leader) throw new HighwaterError('BROKER_NOT_AVAILABLE', 'The leader is not registered.');
        this.#connection = { incarnation: leader.incarnation, abort };
        await this.#runSession(leader.address, abort.signal);
      } catch (error) {
        if (!(error instanceof HighwaterError)) throw error;
        this.#parked = undefined;
        this.#context.logger.debug({ leader: this.#leader, cause: error.message }, 'replica fetch failed');
        await this.#metadata.changed.wait(RETRY_DELAY_MS, abort.signal);
      }
    }
    this.#running = false;
  }

  async #runSession(address: string, signal: AbortSignal): Promise<void> {
    const { transport, brokerId, incarnation } = this.#context;
    const session = this.#nextSession();
    this.#forgotten.clear();
    for (const replica of this.#replicas.values()) this.#changed.add(replica);
    for (let sequence = 0; !signal.aborted; sequence++) {
      await Promise.all(Array.from(this.#changed, (replica) => replica.makeDurable()));
      const ref = { follower: brokerId, incarnation, session, sequence };
      const request = this.#nextRequest(ref);
      this.#parked = { address, ref };
      const reply = await transport.call(address, ReplicaFetch, request, {
        timeoutMs: request.waitMs + REPLY_TIMEOUT_MS,
        signal,
      });
      this.#parked = undefined;
      const rewrites = reply.partitions.flatMap((fetched) => this.#apply(fetched, reply.batches) ?? []);
      if (rewrites.length > 0) await Promise.all(rewrites);
    }
  }

  #nextRequest(ref: FetchSessionRef): ReplicaFetchRequest {
    const { config } = this.#context;
    const positions: FetchPosition[] = [];
    for (const replica of this.#changed) {
      const isThrottled = this.#throttle.appliesTo(replica, ref.follower);
      const position = positionOf(
        replica,
        replica.storage.log as Log,
        isThrottled ? this.#throttle.delayMs(replica) : undefined,
        isThrottled ? this.#throttle.burstBytes(replica) : undefined,
      );
      positions.push(position);
      if (position.syncedOffset === position.endOffset) this.#changed.delete(replica);
    }
    const forgotten = [...this.#forgotten];
    this.#forgotten.clear();
    // Each fetch is also a sign of life, so several must fit in the time that a follower may lag.
    const waitMs = Math.min(config['replica.fetch.wait.max.ms'], config['replica.lag.time.max.ms'] / 4);
    return {
      ...ref,
      positions,
      forgotten,
      waitMs: this.#changed.size > 0 ? 0 : waitMs,
      partitionMaxBytes: config['replica.fetch.max.bytes'],
      maxBytes: config['replica.fetch.response.max.bytes'],
    };
  }

  #apply(fetched: FetchedPartition, batches: readonly Buffer[]): Promise<void> | undefined {
    const replica = this.#replicas.get(fetched.key);
    const log = replica?.storage.log;
    // The reply is to a position that no longer holds; the new one is already waiting to be sent.
    if (!log || replica.state.leader_epoch !== fetched.leaderEpoch || this.#changed.has(replica))
      return undefined;

    const { diverged, restart, records } = fetched;
    if (replica.storage.awaitsFolder) return replica.rewrite(log, () => replica.storage.stopAwaitingFolder());
    const offset = diverged && Math.min(diverged.endOffset, log.endOfEpoch(diverged.epoch).endOffset);
    if (fetched.lacksCommitted || (offset ?? Number.POSITIVE_INFINITY) < (committedIn(log)?.endOffset ?? 0)) {
      const reason = `Its leader, broker ${this.#leader}, lacks records below offset ${log.highWatermark} that were committed. They are kept in set-aside/.`;
      return void replica.supersede(log, reason);
    }
    if (offset !== undefined) {
      const { topic, partition } = replica.id;
      this.#context.logger.info(
        { topic, partition, from: log.endOffset, to: offset },
        "truncating to the leader's log",
      );
      return replica.rewrite(log, () => log.truncateTo(offset));
    }
    if (restart) {
      return replica.rewrite(log, async () => {
        // Until it has refilled, it would lead with committed offsets free to be used again.
        if (restart.offset < log.highWatermark) await replica.storage.loseClaim('records');
        await log.resetTo(restart.offset, batches[restart.producers], restart.tombstoneHorizon);
      });
    }
    if (fetched.caughtUp) {
      replica.storage.isVerified = true;
      if (replica.storage.isInDoubt) replica.storage.regainClaim();
    }
    if (records !== undefined) {
      this.#changed.add(replica);
      const bytes = batches[records] as Buffer;
      if (this.#throttle.appliesTo(replica, this.#context.brokerId))
        this.#throttle.charge(replica, bytes.length);
      if (!this.#append(replica, log, bytes, fetched.ageMs)) return undefined;
    }
    log.highWatermark = Math.max(log.highWatermark, Math.min(fetched.highWatermark, log.endOffset));
    if (fetched.startOffset <= log.startOffset) return undefined;
    this.#changed.add(replica);
    return log.advanceStart(fetched.startOffset).catch((error: unknown) => replica.fail(log, error));
  }

  #append(replica: Replica, log: Log, records: Buffer, ageMs?: number): boolean {
    try {
      if (records.length > 0)
        replica.appendIfRoom(records.length, () => log.appendAsFollower(records, ageMs));
      return true;
    } catch (error) {
      if (error instanceof HighwaterError && error.code === 'CORRUPT_MESSAGE') {
        // The leader checks what it reads, so these were damaged on the way, and are fetched again.
        this.#context.logger.warn(
          { leader: this.#leader, cause: messageOf(error) },
          'refused fetched records',
        );
      } else replica.fail(log, error);
      return false;
    }
  }

  #wakeLeader(): void {
    const parked = this.#parked;
    if (!parked) return;
    this.#parked = undefined;
    // If this is lost, the fetch ends at its own timeout.
    this.#context.transport
      .call(parked.address, WakeReplicaFetch, parked.ref, { timeoutMs: REPLY_TIMEOUT_MS })
      .catch(() => {});
  }
}

function committedIn(log: Log): LogEnd | undefined {
  const endOffset = log.highWatermark;
  return endOffset > log.startOffset ? { lastEpoch: log.epochOf(endOffset - 1), endOffset } : undefined;
}

function positionOf(
  { key, state, storage, lacksRoomToFollow, isOnNewDisk }: Replica,
  log: Log,
  copyDelayMs: number | undefined,
  copyBytes: number | undefined,
): FetchPosition {
  return {
    key,
    leaderEpoch: state.leader_epoch,
    stamp: { generation: state.generation, version: state.version },
    lastEpoch: log.lastEpoch,
    startOffset: log.startOffset,
    endOffset: log.endOffset,
    syncedOffset: storage.durableOffset,
    tombstoneHorizon: log.tombstoneHorizon,
    copyBytes,
    committed: committedIn(log),
    claimLost: storage.isInDoubt || undefined,
    onNewDisk: isOnNewDisk || undefined,
    unverified: !storage.isVerified || undefined,
    diskFull: lacksRoomToFollow || undefined,
    copyDelayMs,
  };
}
