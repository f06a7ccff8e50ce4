import { type BrokerConfig, describeBrokerConfig } from '@highwater/config';
import type { AdvertisedListener } from '@highwater/metadata';
import {
  type ClusterDescription,
  type ConfigEntry,
  type ElectionRequest,
  type ElectionResult,
  HighwaterError,
  type TopicChangePreview,
  type TopicDescription,
  type TopicSummary,
} from '@highwater/protocol';
import {
  Append,
  AwaitRecords,
  DescribeBrokerConfig,
  DescribeReplicas,
  type KeyedCommit,
  LeaderRead,
  OpenFirst,
  PreviewRemoval,
  ReadPartitions,
  ReplicaFetch,
  WriteMarkers,
} from '@highwater/rpc';
import { answerChecks, type Environment } from '@highwater/service';
import type { LogDirectory } from '@highwater/storage';
import { divideRequestMemory, type RequestMemory } from '../memory/request-memory.ts';
import { describeCluster } from './admin/cluster-describer.ts';
import { MoveAdmin } from './admin/move-admin.ts';
import { RemovalPreviewer } from './admin/removal-previewer.ts';
import { TopicAdmin } from './admin/topic-admin.ts';
import { TopicDescriber } from './admin/topic-describer.ts';
import { TopicElections } from './admin/topic-elections.ts';
import type {
  Acks,
  BrokerApi,
  NewTopic,
  ReadRequest,
  ReadResult,
  RecordToWrite,
  TopicChange,
  WriteIdentity,
  WriteResult,
} from './api.ts';
import type { ConsumerApi } from './consumer-api.ts';
import type { BrokerContext } from './context.ts';
import { MultiReader } from './forwarding/read/multi-reader.ts';
import { RecordReader } from './forwarding/read/record-reader.ts';
import { Router } from './forwarding/router.ts';
import { AppendForwarder } from './forwarding/write/append-forwarder.ts';
import { RecordWriter } from './forwarding/write/record-writer.ts';
import { createConsumers } from './groups/consumers.ts';
import type { GroupContext } from './groups/context.ts';
import { rewindCutCommits } from './groups/cut-commits.ts';
import type { KafkaBrokerApi } from './kafka-api.ts';
import { ActiveLink } from './membership/active-link.ts';
import { KnownUsers } from './membership/known-users.ts';
import { LocalMetadata } from './membership/local-metadata.ts';
import { Membership } from './membership/membership.ts';
import { ClusterHealth } from './monitoring/cluster-health.ts';
import { Monitoring } from './monitoring/monitoring.ts';
import { LocalPartitions } from './partition/kafka-requests/local-partitions.ts';
import { ReplicaManager } from './partition/replica-manager.ts';
import { ForwardedAppends } from './partition/requests/forwarded-appends.ts';
import { abortAbandoned, writeMarkers } from './partition/requests/markers.ts';
import { readFromLeader } from './partition/requests/read.ts';
import { awaitRecords, readPartitions } from './partition/requests/read-many.ts';
import type { TransactionRequest, TransactionResult } from './transactions/api.ts';
import { Transactor } from './transactions/transactor.ts';

const DRAIN_TIMEOUT_MS = 2000;
const DESCRIBE_TIMEOUT_MS = 5000;

/** A broker without its public ports: its parts, wired together. Kafka's counterpart is `BrokerServer`. */
export class Broker implements BrokerApi, KafkaBrokerApi {
  readonly metadata: LocalMetadata;
  readonly replicas: ReplicaManager;
  readonly admin: TopicAdmin;
  readonly elections: TopicElections;
  readonly moves: MoveAdmin;
  readonly consumers: ConsumerApi;
  readonly users: KnownUsers;
  readonly partitions: LocalPartitions;
  readonly monitoring: Monitoring;
  readonly health: ClusterHealth;
  readonly controller: ActiveLink;
  readonly coordinator: ActiveLink;
  readonly requestMemory: RequestMemory;
  readonly #router: Router;
  readonly context: BrokerContext;
  readonly #directory: LogDirectory;
  readonly #membership: Membership;
  readonly #describer: TopicDescriber;
  readonly #previewer: RemovalPreviewer;
  readonly #writer: RecordWriter;
  readonly #reader: RecordReader;
  readonly #groupContext: GroupContext;
  readonly #transactor: Transactor;
  readonly #stopped = new AbortController();
  #joined = false;

  constructor(config: BrokerConfig, environment: Environment, directory: LogDirectory) {
    const context = {
      ...environment,
      config,
      brokerId: config['broker.id'],
      incarnation: environment.random.id(),
    };
    this.context = context;
    this.#directory = directory;
    this.metadata = new LocalMetadata(context, directory);
    this.replicas = new ReplicaManager(context, directory, this.metadata, () =>
      this.#membership.statusChanged(),
    );
    this.#membership = new Membership(context, directory, this.metadata, () => this.replicas.troubles());
    this.controller = new ActiveLink(context, this.#membership, 'controller');
    const coordinator = new ActiveLink(context, this.#membership, 'coordinator');
    this.coordinator = coordinator;
    const router = new Router(context, this.metadata);
    this.#router = router;
    const forwarder = new AppendForwarder(context, router, this.replicas);
    this.#previewer = new RemovalPreviewer(context, router, this.replicas);
    this.health = new ClusterHealth(context, router, this.#membership);
    this.#describer = new TopicDescriber(context, router, this.replicas, this.health);
    this.admin = new TopicAdmin(context, router, this.controller, this.#describer);
    this.elections = new TopicElections(context, router, this.controller, this.#describer);
    this.moves = new MoveAdmin({
      router,
      controller: this.controller,
      describer: this.#describer,
      onceJoined: (work) => this.#onceJoined(work),
    });
    this.requestMemory = divideRequestMemory(context.clock, config['queued.max.request.bytes']);
    this.#writer = new RecordWriter(
      { ...context, router, forwarder },
      this.admin,
      coordinator,
      this.requestMemory.records,
    );
    const multiReader = new MultiReader(context, router, this.replicas);
    this.#reader = new RecordReader(context, router, this.replicas, multiReader.finders);
    const groupContext = { ...context, router, coordinator, reader: this.#reader, multiReader };
    this.#groupContext = groupContext;
    this.consumers = createConsumers(groupContext, (work) => this.#onceJoined(work));
    this.#transactor = new Transactor({ ...groupContext, forwarder }, this.#writer);
    this.monitoring = new Monitoring({ ...groupContext, replicas: this.replicas, health: this.health });
    this.users = new KnownUsers(context, this.metadata);
    this.partitions = new LocalPartitions(context, this.replicas);
  }

  /** Recovers the logs before registering, so that the controller never counts on a replica that is not there. */
  async start(listeners: readonly AdvertisedListener[]): Promise<void> {
    await this.replicas.start(this.controller);
    this.#handlePeers();
    await this.#membership.join(await this.context.transport.listen(), listeners);
    this.#joined = true;
    if (this.users.areAclsEnforced)
      this.users
        .followPeers(() => this.#membership.isStoreUnreachable, this.#stopped.signal)
        .catch(this.context.fail);
    this.health.run(this.#stopped.signal).catch(this.context.fail);
    abortAbandoned(this.context, this.replicas, this.coordinator, this.#stopped.signal).catch(
      this.context.fail,
    );
    this.metadata.changed.notify();
  }

  /** Gives up this broker's leaderships. It still passes requests on to the others. */
  handOver(): Promise<void> {
    return this.#membership.handOver();
  }

  async stop(): Promise<void> {
    this.#stopped.abort();
    await this.#writer.drain(DRAIN_TIMEOUT_MS);
    await this.replicas.stop();
    await this.#membership.leave();
    await this.context.transport.close();
    await this.context.store.close();
    await this.#directory.close();
  }

  whyNotReady(): string | undefined {
    if (this.#membership.stopping) return 'The broker is stopping.';
    if (this.metadata.journal.stall)
      return 'The broker cannot save metadata, since its disk is full, failing or stuck. Its log has the cause.';
    if (!this.#joined) return 'The broker is recovering its logs, or waiting for a controller.';
    if (this.metadata.mayLackTopics)
      return "The broker has a new disk, and waits for the metadata to be restored from the other brokers' copies.";
    if (this.#membership.isStoreUnreachable && this.replicas.mayBeReplacedAsLeader())
      return 'The broker hears from neither the metadata store nor its followers, and may have been replaced.';
    if (this.users.whyNotReady) return this.users.whyNotReady;
    return this.#membership.isLive ? undefined : 'The controller has declared this broker down.';
  }

  describeCluster(listenerName: string): ClusterDescription {
    const described = describeCluster(this.context, this.metadata, this.health, listenerName);
    return { clusterId: this.#directory.clusterId ?? '', ...described };
  }

  listTopics(): Promise<TopicSummary[]> {
    return this.#onceJoined(async () => this.admin.list());
  }

  describeTopic(name: string): Promise<TopicDescription> {
    return this.#onceJoined(async () => this.admin.describe(name));
  }

  createTopic(topic: NewTopic): Promise<TopicDescription> {
    return this.#onceJoined(() => this.admin.create(topic));
  }

  alterTopic(name: string, change: TopicChange): Promise<TopicDescription> {
    return this.#onceJoined(() => this.admin.alter(name, change));
  }

  previewTopicChange(name: string, change: TopicChange): Promise<TopicChangePreview> {
    return this.#onceJoined(async () => {
      const overrides = await this.admin.checkChange(name, change);
      return this.#previewer.preview(this.#router.topic(name), overrides);
    });
  }

  deleteTopic(name: string): Promise<void> {
    return this.#onceJoined(() => this.admin.delete(name));
  }

  electLeader(topic: string, partition: number, request: ElectionRequest): Promise<ElectionResult> {
    return this.#onceJoined(() => this.elections.holdOne({ topic, partition }, request));
  }

  describeTopicConfig(name: string): Promise<ConfigEntry[]> {
    return this.#onceJoined(async () => this.admin.describeConfig(name));
  }

  describeBrokerConfig(brokerId: number): Promise<ConfigEntry[]> {
    return this.#onceJoined(async () => {
      if (brokerId === this.context.brokerId) return describeBrokerConfig(this.context.config);
      if (!this.metadata.image.brokers.has(brokerId))
        throw new HighwaterError('BROKER_ID_NOT_REGISTERED', `Broker ${brokerId} is not registered.`);
      return (await this.#router.call(brokerId, DescribeBrokerConfig, {}, { timeoutMs: DESCRIBE_TIMEOUT_MS }))
        .config;
    });
  }

  prepareWrites(topic: string): ReturnType<BrokerApi['prepareWrites']> {
    return this.#onceJoined(() => this.#writer.prepare(topic));
  }

  write(
    topic: string,
    records: readonly RecordToWrite[],
    acks: Acks,
    identity?: WriteIdentity,
    topicId?: string,
  ): Promise<WriteResult> {
    return this.#onceJoined(() => this.#writer.write(topic, records, acks, identity, topicId));
  }

  rewindCutCommits(commits: readonly KeyedCommit[]): Promise<KeyedCommit[]> {
    return rewindCutCommits(this.#groupContext, commits);
  }

  transact(request: TransactionRequest): Promise<TransactionResult> {
    return this.#onceJoined(() => this.#transactor.transact(request));
  }

  read(request: ReadRequest, signal?: AbortSignal): Promise<ReadResult> {
    return this.#onceJoined(() => this.#reader.read(request, signal));
  }

  get #knowsTopics(): boolean {
    return this.#joined && !this.metadata.mayLackTopics;
  }

  /** Runs `work` once this broker has joined its cluster, since until then its metadata may be from long ago. */
  #onceJoined<Result>(work: () => Promise<Result>): Promise<Result> {
    if (this.#knowsTopics) return work();
    return this.metadata.changed
      .until(() => this.#knowsTopics, this.context.config['request.timeout.ms'])
      .then((joined) => {
        if (!joined) throw new HighwaterError('BROKER_NOT_AVAILABLE', this.whyNotReady() ?? '');
        return work();
      });
  }

  #handlePeers(): void {
    const { transport, clock } = this.context;
    const { replicas } = this;
    this.users.answerPeers();
    answerChecks(transport, this.context.incarnation);
    transport.accept(ReplicaFetch, (channel) => replicas.sessions.accept(channel));
    transport.handle(OpenFirst, ({ keys }) => replicas.firstWrites.openFirst(keys).then(() => ({})));
    const appends = new ForwardedAppends(replicas, clock);
    transport.handle(Append, (request) => appends.handle(request));
    transport.handle(WriteMarkers, async ({ markers, waitMs }) => ({
      unwritten: await writeMarkers(replicas, markers, waitMs),
    }));
    transport.handle(LeaderRead, (request, call) => readFromLeader(replicas.get(request.key), request, call));
    transport.handle(AwaitRecords, (request) => awaitRecords(replicas, request, clock));
    transport.handle(ReadPartitions, (request) => readPartitions(replicas, request));
    transport.handle(DescribeBrokerConfig, () => ({ config: describeBrokerConfig(this.context.config) }));
    transport.handle(PreviewRemoval, async (request) => ({
      removals: await this.#previewer.previewLocal(request),
    }));
    transport.handle(DescribeReplicas, ({ keys }) => ({ replicas: this.#describer.reportLocal(keys) }));
  }
}
