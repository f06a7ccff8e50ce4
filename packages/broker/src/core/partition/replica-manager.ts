import { resolveTopicConfig } from '@highwater/config';
import { type Change, hostsOf, mustDiscard, parseStampedKey, type TopicRecord } from '@highwater/metadata';
import { messageOf } from '@highwater/protocol';
import { type PartitionKey, partitionKey, type ReplicaTrouble } from '@highwater/rpc';
import { sleep } from '@highwater/runtime';
import type { LogDirectory, PartitionId } from '@highwater/storage';
import type { BrokerContext } from '../context.ts';
import type { ActiveLink } from '../membership/active-link.ts';
import type { LocalMetadata } from '../membership/local-metadata.ts';
import { reviewIntervalMs } from '../stall-watch.ts';
import { CopyThrottle } from './copy-throttle.ts';
import { DiskReserve } from './disk-reserve.ts';
import { FirstWrites } from './first-writes.ts';
import { CONCURRENT_DISK_TASKS, FolderQueue } from './folder-queue.ts';
import { Fetcher } from './follower/fetcher.ts';
import { FetchSessions } from './leader/fetch-sessions.ts';
import { IsrProposer } from './leader/isr-proposer.ts';
import { Replica, type ReplicaDisk, type ReplicaEvents } from './replica.ts';
import { notesOfDeleted, saveNote } from './replica-note.ts';
import { Scrubber } from './scrubber.ts';

/** Keeps this broker's replicas in step with its metadata, and does their periodic work. */
export class ReplicaManager {
  readonly sessions: FetchSessions;
  readonly firstWrites: FirstWrites;
  readonly folders = new FolderQueue((error) => this.#onFolderError(error));
  readonly #context: BrokerContext;
  readonly #directory: LogDirectory;
  readonly #disk: ReplicaDisk;
  readonly #metadata: LocalMetadata;
  readonly #replicas = new Map<PartitionKey, Replica>();
  /** By name, so that a new topic costs no search for replicas of an old one. */
  readonly #topicIds = new Map<string, string>();
  readonly #fetchers = new Map<number, Fetcher>();
  readonly #followed = new Map<Replica, Fetcher>();
  readonly #troubles = new Map<Replica, ReplicaTrouble>();
  readonly #proposer: IsrProposer;
  readonly #intake: CopyThrottle;
  readonly #events: ReplicaEvents;
  readonly #onTroubleChange: () => void;
  readonly #stopped = new AbortController();
  #fetchSessionCount = 0;
  /** Of all logs at the last review. It changes when any of them does. */
  #sumOfOffsets = 0;

  constructor(
    context: BrokerContext,
    directory: LogDirectory,
    metadata: LocalMetadata,
    onTroubleChange: () => void,
  ) {
    this.#context = context;
    this.#directory = directory;
    const reserve = new DiskReserve(context, directory, () => {
      for (const replica of this.#replicas.values()) this.#onReplicaChange(replica);
    });
    this.#disk = { directory, journal: metadata.journal, reserve };
    this.#metadata = metadata;
    this.#onTroubleChange = onTroubleChange;
    this.sessions = new FetchSessions(
      context,
      this.#replicas,
      new CopyThrottle(context, metadata.image, 'leader'),
    );
    this.#intake = new CopyThrottle(context, metadata.image, 'follower');
    this.#proposer = new IsrProposer(context);
    this.firstWrites = new FirstWrites(context, metadata, this.#replicas, this.folders);
    this.#events = {
      isLive: (id, incarnation) =>
        metadata.image.isLive(id) &&
        (incarnation === undefined || metadata.image.brokers.get(id)?.incarnation === incarnation),
      hasCaughtUp: () => metadata.hasCaughtUp,
      onChange: (replica) => this.#onReplicaChange(replica),
      onLead: (replica) => this.sessions.admitWaiting(replica),
      onNews: (replica, news) => this.sessions.announce(replica, news),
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

  leadsInDoubt(): boolean {
    return [...this.#replicas.values()].some(({ leadership }) => leadership?.isDoubted);
  }

  troubles(): ReplicaTrouble[] {
    return [...this.#troubles.values()];
  }

  /** Resolves once every log that this broker held is recovered, or known to be faulty. */
  async start(controller: ActiveLink): Promise<void> {
    const { image } = this.#metadata;
    const { signal } = this.#stopped;
    const { config, fail } = this.#context;
    this.#disk.reserve.measure();
    this.#removeDeleted();
    this.#sync(Array.from(image.topics.values(), (topic) => [topic, 'all']));
    this.#metadata.listen((changes) => this.#onMetadata(changes));
    const reviewRoles = (): void => {
      for (const replica of this.#replicas.values()) replica.update(replica.state, replica.config);
    };
    this.#metadata.directoryEpoch.renewed.listen(reviewRoles);
    const stopListening = this.#metadata.changed.listen(() => {
      if (!this.#metadata.hasCaughtUp) return;
      stopListening();
      reviewRoles();
    });
    await this.folders.afterAll(() => {});

    this.#proposer.run(controller, signal).catch(fail);
    this.#every(reviewIntervalMs(config), () => this.#review()).catch(fail);
    this.#every(config['log.retention.check.interval.ms'], () => this.#applyRetention()).catch(fail);
    this.#every(config['log.cleaner.backoff.ms'], () => this.#compact()).catch(fail);
    new Scrubber(this.#context, this.#replicas, signal).run().catch(fail);
  }

  async stop(): Promise<void> {
    this.#stopped.abort();
    this.#metadata.journal.stop();
    await this.folders.afterAll(() =>
      inGroups([...this.#replicas.values()], (replica) => replica.storage.close()),
    );
  }

  #onMetadata(changes: readonly Change[]): void {
    if (this.#stopped.signal.aborted) return;
    const { topics } = this.#metadata.image;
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
      } else if (key?.kind !== 'partition') mayHaveRemovals = true;
      else if (topic) {
        const partitions = touched.get(topic) ?? [];
        if (partitions !== 'all') partitions.push(key.partition);
        touched.set(topic, partitions);
      }
    }
    if (mayHaveRemovals) this.#removeDeleted();
    this.#sync(touched);
  }

  /** A leader may be holding records back for as long as the old rate asked. */
  #onCopyRates(brokerId: number): void {
    if (brokerId !== this.#context.brokerId) return;
    for (const [replica, fetcher] of this.#followed) if (replica.state.move) fetcher.follow(replica);
  }

  #sync(touched: Iterable<readonly [TopicRecord, readonly number[] | 'all']>): void {
    const { image } = this.#metadata;
    const { brokerId } = this.#context;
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
        const replica = new Replica(this.#context, this.#disk, this.#events, { id, state, config });
        this.#replicas.set(replica.key, replica);
        added.push(replica);
      }
    }
    for (const { id, storage } of departed) this.folders.add(id, () => storage.close());
    for (const id of discarded) this.folders.add(id, () => this.#discard(id));
    for (const { id, storage } of added) this.folders.add(id, () => storage.open(this.#directory.has(id)));
  }

  /** For a partition whose state names this broker as one that it has left. Not being listed deletes nothing. */
  async #discard(id: PartitionId): Promise<void> {
    if (!this.#directory.has(id)) return;
    await saveNote(this.#disk.journal, partitionKey(id.topicId, id.partition), { movedAway: true });
    await this.#directory.remove(id);
  }

  /** Files go only on a deletion record. A topic whose name passed to another without one is just closed. */
  #removeDeleted(): void {
    const { topics, deletions } = this.#metadata.image;
    const gone = [...this.#replicas.values()].filter(({ id }) => topics.get(id.topic)?.id !== id.topicId);
    for (const replica of gone) this.#replicas.delete(replica.key);
    for (const { id, storage } of gone)
      this.folders.add(id, () => (deletions.has(id.topicId) ? storage.delete() : storage.close()));
    const open = new Set([...this.#replicas.values()].map(({ id }) => id.topicId));
    for (const id of this.#directory.partitions())
      if (deletions.has(id.topicId) && !open.has(id.topicId))
        this.folders.add(id, () => this.#directory.remove(id));
    const { journal } = this.#disk;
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

  #fetcherFor(leader: number): Fetcher {
    const fetcher =
      this.#fetchers.get(leader) ??
      new Fetcher(this.#context, this.#metadata, leader, () => ++this.#fetchSessionCount, this.#intake);
    this.#fetchers.set(leader, fetcher);
    return fetcher;
  }

  async #every(intervalMs: number, work: () => void | Promise<void>): Promise<void> {
    const { signal } = this.#stopped;
    for (;;) {
      await sleep(this.#context.clock, intervalMs, signal);
      if (signal.aborted) return;
      await work();
    }
  }

  #review(): void {
    this.#disk.reserve.measure();
    this.#metadata.journal.review();
    for (const replica of this.#replicas.values()) replica.review();
    for (const replica of this.#troubles.keys()) replica.repairIfDue();
    this.#reviewDirectoryEpoch();
  }

  #reviewDirectoryEpoch(): void {
    const { directoryEpoch, image } = this.#metadata;
    let sum = 0;
    for (const { storage } of this.#replicas.values()) sum += storage.durableOffset;
    directoryEpoch.isDue ||= sum !== this.#sumOfOffsets;
    this.#sumOfOffsets = sum;
    // It rises no faster than the controller stores it.
    if (image.directoryEpoch(this.#directory.directoryId) === directoryEpoch.value)
      void this.#metadata.raiseDirectoryEpoch();
  }

  /** One log at a time, which bounds the memory that compaction takes. */
  async #compact(): Promise<void> {
    for (const replica of [...this.#replicas.values()]) {
      const { log } = replica.storage;
      if (log?.config.compact) await log.compact().catch((error: unknown) => replica.fail(log, error));
    }
  }

  /** The sync bounds what a crash can cost a topic with `flush.before.ack=false`. */
  #applyRetention(): Promise<void> {
    return inGroups([...this.#replicas.values()], async (replica) => {
      const { log } = replica.storage;
      if (!log) return;
      try {
        if (!replica.storage.flushes) await log.syncSegments();
        const { startOffset } = log;
        if (replica.storage.log === log) await log.applyRetention();
        if (log.startOffset > startOffset) replica.onStartMoved();
      } catch (error) {
        replica.fail(log, error);
      }
    });
  }
}

async function inGroups<Item>(items: readonly Item[], task: (item: Item) => Promise<void>): Promise<void> {
  for (let start = 0; start < items.length; start += CONCURRENT_DISK_TASKS) {
    await Promise.all(items.slice(start, start + CONCURRENT_DISK_TASKS).map(task));
  }
}
