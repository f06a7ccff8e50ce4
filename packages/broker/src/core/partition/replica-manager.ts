import { resolveTopicConfig } from '@highwater/config';
import { type Change, hostsOf, mustDiscard, parseStampedKey, type TopicRecord } from '@highwater/metadata';
import { messageOf } from '@highwater/protocol';
import { type PartitionKey, partitionKey, type ReplicaTrouble } from '@highwater/rpc';
import type { LogDirectory, PartitionId } from '@highwater/storage';
import pLimit from 'p-limit';
import type { BrokerContext } from '../context.ts';
import type { ActiveLink } from '../membership/active-link.ts';
import type { LocalMetadata } from '../membership/local-metadata.ts';
import { reviewIntervalMs } from '../stall-watch.ts';
import type { PartitionContext } from './context.ts';
import { DiskReserve } from './disk/disk-reserve.ts';
import { CONCURRENT_DISK_TASKS, FolderQueue } from './disk/folder-queue.ts';
import { notesOfDeleted, saveNote } from './disk/replica-note.ts';
import { startLogMaintenance } from './maintenance/log-maintenance.ts';
import { repeatEvery } from './repeat-every.ts';
import { Replica, type ReplicaHost } from './replica.ts';
import { CopyThrottle } from './replication/copy-throttle.ts';
import { FetchSessions } from './replication/fetch-sessions.ts';
import { FirstWrites } from './replication/first-writes.ts';
import { IsrProposer } from './replication/isr-proposer.ts';
import { ReplicaFetcher } from './replication/replica-fetcher.ts';
import { TrafficByTopic } from './traffic.ts';

/**
 * Keeps this broker's replicas in step with its metadata, like Kafka's `ReplicaManager`. It creates and removes
 * replicas, gives each follower to the fetcher for its leader, and collects their troubles for the controller.
 */
export class ReplicaManager {
  readonly sessions: FetchSessions;
  readonly firstWrites: FirstWrites;
  readonly folders = new FolderQueue((error) => this.#onFolderError(error));
  readonly traffic = new TrafficByTopic();
  readonly #context: PartitionContext;
  readonly #host: ReplicaHost;
  readonly #replicas = new Map<PartitionKey, Replica>();
  /** Each topic's id by its name, so that a new topic costs no search for the replicas of an old one of that name. */
  readonly #topicIds = new Map<string, string>();
  /** By the leader's broker id. */
  readonly #fetchers = new Map<number, ReplicaFetcher>();
  readonly #followed = new Map<Replica, ReplicaFetcher>();
  readonly #troubles = new Map<Replica, ReplicaTrouble>();
  readonly #proposer: IsrProposer;
  readonly #followerThrottle: CopyThrottle;
  readonly #onTroubleChange: () => void;
  readonly #stopped = new AbortController();
  #fetchSessionCount = 0;
  /** The sum of all logs' durable offsets at the last review, which shows whether the directory has changed since. */
  #sumOfOffsets = 0;

  constructor(
    brokerContext: BrokerContext,
    directory: LogDirectory,
    metadata: LocalMetadata,
    onTroubleChange: () => void,
  ) {
    const context = { ...brokerContext, directory, metadata };
    this.#context = context;
    this.#onTroubleChange = onTroubleChange;
    this.sessions = new FetchSessions(context, this.#replicas);
    this.#followerThrottle = new CopyThrottle(context, 'follower');
    this.#proposer = new IsrProposer(context);
    this.firstWrites = new FirstWrites(context, this.#replicas, this.folders);
    this.#host = {
      reserve: new DiskReserve(context, () => {
        for (const replica of this.#replicas.values()) this.#onReplicaChange(replica);
      }),
      onChange: (replica) => this.#onReplicaChange(replica),
      onLead: (replica) => this.sessions.onLead(replica),
      onNews: (replica, news) => this.sessions.notify(replica, news),
      onProposal: (replica) => this.#proposer.add(replica),
      onFirstWrite: (replica) => this.firstWrites.onWrite(replica),
    };
  }

  get(key: PartitionKey): Replica | undefined {
    return this.#replicas.get(key);
  }

  all(): Iterable<Replica> {
    return this.#replicas.values();
  }

  /** Whether this broker leads a partition whose whole ISR has fallen silent. */
  mayBeReplacedAsLeader(): boolean {
    return [...this.#replicas.values()].some(({ leadership }) => leadership?.mayBeReplaced);
  }

  troubles(): ReplicaTrouble[] {
    return [...this.#troubles.values()];
  }

  /** Resolves once every log that this broker held is recovered, or known to be faulty. */
  async start(controller: ActiveLink): Promise<void> {
    const { clock, config, metadata, fail } = this.#context;
    const { signal } = this.#stopped;
    this.#host.reserve.measure();
    this.#removeDeleted();
    this.#applyStates(Array.from(metadata.image.topics.values(), (topic) => [topic, 'all']));
    metadata.listen((changes) => this.#onMetadata(changes));
    // A replica's role also depends on the directory's id, and on whether the metadata has caught up with the store.
    const reviewRoles = (): void => {
      for (const replica of this.#replicas.values()) replica.reviewRole();
    };
    metadata.directoryEpoch.renewed.listen(reviewRoles);
    const stopListening = metadata.changed.listen(() => {
      if (!metadata.hasCaughtUp) return;
      stopListening();
      reviewRoles();
    });
    await this.folders.afterAll(() => {});

    this.#proposer.run(controller, signal).catch(fail);
    repeatEvery(clock, reviewIntervalMs(config), signal, () => this.#review()).catch(fail);
    startLogMaintenance(this.#context, this.#replicas, signal);
  }

  async stop(): Promise<void> {
    this.#stopped.abort();
    this.#context.metadata.journal.stop();
    await this.folders.afterAll(async () => {
      await pLimit(CONCURRENT_DISK_TASKS).map([...this.#replicas.values()], ({ storage }) => storage.close());
    });
  }

  #onMetadata(changes: readonly Change[]): void {
    if (this.#stopped.signal.aborted) return;
    const { topics } = this.#context.metadata.image;
    const touched = new Map<TopicRecord, number[] | 'all'>();
    let mayHaveRemovals = false;
    for (const [path] of changes) {
      const key = parseStampedKey(path);
      const topic = key && 'topic' in key ? topics.get(key.topic) : undefined;
      if (key?.kind === 'broker-policy') this.#onCopyRates(key.id);
      else if (key?.kind === 'topic') {
        mayHaveRemovals ||= (this.#topicIds.get(key.topic) ?? topic?.id) !== topic?.id;
        if (topic) touched.set(topic, 'all');
        else this.#topicIds.delete(key.topic);
      } else if (key?.kind !== 'partition') mayHaveRemovals ||= key?.kind !== 'queue';
      else if (topic) {
        const partitions = touched.get(topic) ?? [];
        if (partitions !== 'all') partitions.push(key.partition);
        touched.set(topic, partitions);
      }
    }
    if (mayHaveRemovals) this.#removeDeleted();
    this.#applyStates(touched);
  }

  /**
   * Sends new positions after a change of this broker's copy rates, since a leader may still be waiting out the old
   * rate.
   */
  #onCopyRates(brokerId: number): void {
    if (brokerId !== this.#context.brokerId) return;
    for (const [replica, fetcher] of this.#followed) if (replica.state.move) fetcher.follow(replica);
  }

  /**
   * Creates, updates and closes replicas to match these partitions' states, like Kafka's `ReplicaManager.applyDelta`.
   */
  #applyStates(touched: Iterable<readonly [TopicRecord, readonly number[] | 'all']>): void {
    const { brokerId, directory } = this.#context;
    const { image } = this.#context.metadata;
    const added: Replica[] = [];
    const departed: Replica[] = [];
    const discarded: PartitionId[] = [];
    for (const [topic, partitions] of touched) {
      this.#topicIds.set(topic.name, topic.id);
      const config = resolveTopicConfig(topic.config, this.#context.config);
      const states =
        partitions === 'all'
          ? image.partitionsOf(topic)
          : partitions.map((partition) => [partition, image.partition(topic, partition)] as const);
      for (const [partition, state] of states) {
        if (!state) continue;
        const known = this.#replicas.get(partitionKey(topic.id, partition));
        const isHost = hostsOf(state).includes(brokerId);
        if (known && (known.state !== state || JSON.stringify(known.config) !== JSON.stringify(config)))
          known.update(state, config);
        if (known && !isHost) {
          this.#replicas.delete(known.key);
          departed.push(known);
        }
        const id = { topic: topic.name, topicId: topic.id, partition };
        if (mustDiscard(state, brokerId)) discarded.push(id);
        if (known || !isHost) continue;
        const traffic = this.traffic.countersOf(topic.id);
        const replica = new Replica(this.#context, this.#host, { id, state, config, traffic });
        this.#replicas.set(replica.key, replica);
        added.push(replica);
      }
    }
    for (const { id, storage } of departed) this.folders.add(id, () => storage.close());
    for (const id of discarded) this.folders.add(id, () => this.#discard(id));
    for (const { id, storage } of added) this.folders.add(id, () => storage.open(directory.has(id)));
  }

  /**
   * Deletes the log of a partition whose state says that a move took it from this broker. Merely being absent from the
   * replicas deletes nothing.
   */
  async #discard(id: PartitionId): Promise<void> {
    const { directory, metadata } = this.#context;
    if (!directory.has(id)) return;
    await saveNote(metadata.journal, partitionKey(id.topicId, id.partition), { movedAway: true });
    await directory.remove(id);
  }

  /**
   * Removes the replicas of topics that are gone. Files are deleted only if the metadata has a deletion record. A topic
   * whose name passed to another without such a record is only closed.
   */
  #removeDeleted(): void {
    const { directory, metadata } = this.#context;
    const { image, journal } = metadata;
    const { topics, deletions } = image;
    this.traffic.forgetDeleted(image);
    const gone = [...this.#replicas.values()].filter(({ id }) => topics.get(id.topic)?.id !== id.topicId);
    for (const replica of gone) this.#replicas.delete(replica.key);
    for (const { id, storage } of gone)
      this.folders.add(id, () => (deletions.has(id.topicId) ? storage.delete() : storage.close()));
    const open = new Set([...this.#replicas.values()].map(({ id }) => id.topicId));
    for (const id of directory.partitions())
      if (deletions.has(id.topicId) && !open.has(id.topicId))
        this.folders.add(id, () => directory.remove(id));
    this.folders
      .afterAll(async () => {
        await Promise.all(notesOfDeleted(journal, deletions).map((key) => saveNote(journal, key, null)));
      })
      .catch((error: unknown) => this.#onFolderError(error));
  }

  #onFolderError(error: unknown): void {
    this.#context.logger.error(
      { cause: messageOf(error) },
      'could not remove the files of a deleted or moved partition',
    );
  }

  /** Gives the replica to the right fetcher, and tells the controller if its trouble has changed. */
  #onReplicaChange(replica: Replica): void {
    const leader = replica.leaderToFollow;
    const fetcher = leader === undefined ? undefined : this.#fetcherFor(leader);
    const previous = this.#followed.get(replica);
    if (previous !== fetcher) previous?.unfollow(replica);
    if (fetcher) this.#followed.set(replica, fetcher);
    else this.#followed.delete(replica);
    fetcher?.follow(replica);

    const trouble = this.#replicas.get(replica.key) === replica ? replica.trouble() : undefined;
    if (JSON.stringify(trouble) === JSON.stringify(this.#troubles.get(replica))) return;
    if (trouble) this.#troubles.set(replica, trouble);
    else this.#troubles.delete(replica);
    this.#onTroubleChange();
  }

  #fetcherFor(leader: number): ReplicaFetcher {
    const fetcher =
      this.#fetchers.get(leader) ??
      new ReplicaFetcher(this.#context, leader, () => ++this.#fetchSessionCount, this.#followerThrottle);
    this.#fetchers.set(leader, fetcher);
    return fetcher;
  }

  /** The periodic check of free space, hanging syncs, lagging followers and faulty replicas. */
  #review(): void {
    this.#host.reserve.measure();
    this.#context.metadata.journal.review();
    for (const replica of this.#replicas.values()) replica.review();
    for (const replica of this.#troubles.keys()) replica.repairIfDue();
    this.#reviewDirectoryEpoch();
  }

  #reviewDirectoryEpoch(): void {
    const { directory, metadata } = this.#context;
    const { directoryEpoch, image } = metadata;
    let sum = 0;
    for (const { storage } of this.#replicas.values()) sum += storage.durableOffset;
    directoryEpoch.isDue ||= sum !== this.#sumOfOffsets;
    this.#sumOfOffsets = sum;
    // The epoch rises again only once the controller has stored its last value.
    if (image.directoryEpoch(directory.directoryId) === directoryEpoch.value)
      void metadata.raiseDirectoryEpoch();
  }
}
