import { type BrokerConfig, describeBrokerConfig } from '@highwater/config';
import type { AdvertisedListener } from '@highwater/metadata';
import {
  type ClusterDescription,
  type ElectionRequest,
  HighwaterError,
  type TopicPartition,
} from '@highwater/protocol';
import {
  Append,
  AwaitRecords,
  DescribeBrokerConfig,
  DescribeReplicas,
  type ElectionOutcome,
  type KeyedCommit,
  LeaderRead,
  OpenFirst,
  PreviewRemoval,
  ReadPartitions,
  ReplicaFetch,
  WriteMarkers,
} from '@highwater/rpc';
import { answerChecks } from '@highwater/service';
import type { LogDirectory } from '@highwater/storage';
import { divideRequestMemory, type RequestMemory } from '../memory/request-memory.ts';
import { describeCluster } from './admin/cluster-describer.ts';
import { createMoveAdmin, type MoveAdmin } from './admin/move-admin.ts';
import { RemovalPreviewer } from './admin/removal-previewer.ts';
import { TopicAdmin } from './admin/topic-admin.ts';
import { reportReplicas } from './admin/topic-describer.ts';
import { electLeaders } from './admin/topic-elections.ts';
import type { BrokerApi } from './api.ts';
import type { ConsumerApi } from './consumer-api.ts';
import type { BrokerContext, BrokerEnvironment } from './context.ts';
import type { ClusterContext, OnceJoined } from './forwarding/context.ts';
import { MultiReader } from './forwarding/read/multi-reader.ts';
import { RecordReader } from './forwarding/read/record-reader.ts';
import { Router } from './forwarding/router.ts';
import { AppendForwarder } from './forwarding/write/append-forwarder.ts';
import type { WriteContext } from './forwarding/write/deliver.ts';
import { RecordWriter } from './forwarding/write/record-writer.ts';
import { createConsumers } from './groups/consumers.ts';
import type { GroupContext } from './groups/context.ts';
import { rewindCutCommits } from './groups/cut-commits.ts';
import type { KafkaBrokerApi } from './kafka-api.ts';
import { ActiveLink } from './membership/active-link.ts';
import { KnownUsers } from './membership/known-users.ts';
import { LocalMetadata } from './membership/local-metadata.ts';
import { Membership } from './membership/membership.ts';
import { ClusterHealth, type HealthContext } from './monitoring/cluster-health.ts';
import { Monitoring } from './monitoring/monitoring.ts';
import { LocalPartitions } from './partition/kafka-requests/local-partitions.ts';
import { ReplicaManager } from './partition/replica-manager.ts';
import { ForwardedAppends } from './partition/requests/forwarded-appends.ts';
import { abortAbandoned, writeMarkers } from './partition/requests/markers.ts';
import { readFromLeader } from './partition/requests/read.ts';
import { awaitRecords, readPartitions } from './partition/requests/read-many.ts';
import type { QueueApi, ShareGroupApi } from './queues/api.ts';
import { SharePartitions } from './queues/leader/share-partitions.ts';
import { createQueues } from './queues/queues.ts';
import { Subscriptions } from './queues/subscriptions.ts';
import type { SchemaRegistryApi } from './schemas/api.ts';
import type { SchemaCatalog } from './schemas/catalog.ts';
import { BatchAdmission } from './schemas/enforcement/batch-admission.ts';
import { RecordAdmission } from './schemas/enforcement/record-admission.ts';
import { ValueDecoder } from './schemas/enforcement/value-decoder.ts';
import { ValuePreviewer } from './schemas/enforcement/value-previewer.ts';
import { createSchemaRegistry } from './schemas/registry.ts';
import { Transactor } from './transactions/transactor.ts';

const DRAIN_TIMEOUT_MS = 2000;
const DESCRIBE_TIMEOUT_MS = 5000;

/** A broker without its public ports: its parts, wired together. Kafka's counterpart is `BrokerServer`. */
export class Broker implements BrokerApi, KafkaBrokerApi {
  readonly context: BrokerContext;
  readonly metadata: LocalMetadata;
  readonly replicas: ReplicaManager;
  readonly admin: TopicAdmin;
  readonly moves: MoveAdmin;
  readonly consumers: ConsumerApi;
  readonly queues: QueueApi;
  readonly schemas: SchemaRegistryApi;
  readonly schemaCatalog: SchemaCatalog;
  readonly batchAdmission: BatchAdmission;
  readonly valueDecoder: ValueDecoder;
  readonly shareGroups: ShareGroupApi;
  readonly sharePartitions: SharePartitions;
  readonly users: KnownUsers;
  readonly partitions: LocalPartitions;
  readonly monitoring: Monitoring;
  readonly health: ClusterHealth;
  readonly controller: ActiveLink;
  readonly coordinator: ActiveLink;
  readonly requestMemory: RequestMemory;
  readonly #parts: HealthContext & GroupContext & WriteContext;
  readonly #directory: LogDirectory;
  readonly #membership: Membership;
  readonly #previewer: RemovalPreviewer;
  readonly #valuePreviewer: ValuePreviewer;
  readonly #writer: RecordWriter;
  readonly #transactor: Transactor;
  readonly #stopped = new AbortController();
  #joined = false;

  constructor(config: BrokerConfig, environment: BrokerEnvironment, directory: LogDirectory) {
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
    this.coordinator = new ActiveLink(context, this.#membership, 'coordinator');
    this.requestMemory = divideRequestMemory(context.clock, config['queued.max.request.bytes']);

    const { metadata, replicas, controller, coordinator } = this;
    const router = new Router(context, metadata);
    const cluster: ClusterContext = { ...context, metadata, replicas, router, controller, coordinator };
    const forwarder = new AppendForwarder(cluster);
    const multiReader = new MultiReader(cluster);
    const reader = new RecordReader(cluster, multiReader.finders);
    this.health = new ClusterHealth(cluster, this.#membership);
    this.#parts = { ...cluster, forwarder, reader, multiReader, health: this.health };

    const registry = createSchemaRegistry(this.#parts, this.#onceJoined, this.#stopped.signal);
    this.schemas = registry.api;
    this.schemaCatalog = registry.catalog;
    const enforcement = { ...cluster, catalog: registry.catalog };
    const admission = new RecordAdmission(enforcement, this.requestMemory.queuedRecords);
    this.batchAdmission = new BatchAdmission(enforcement);
    this.valueDecoder = new ValueDecoder(enforcement);
    this.#valuePreviewer = new ValuePreviewer(
      enforcement,
      this.valueDecoder,
      this.requestMemory.queuedRecords,
    );
    this.admin = new TopicAdmin(this.#parts);
    this.moves = createMoveAdmin(this.#parts, this.#onceJoined);
    this.consumers = createConsumers(this.#parts, this.#onceJoined);
    this.#previewer = new RemovalPreviewer(cluster);
    this.#writer = new RecordWriter(this.#parts, this.admin, admission, this.requestMemory.queuedRecords);
    this.#transactor = new Transactor(this.#parts, this.#writer, admission);
    const queueContext = { ...this.#parts, admin: this.admin, subscriptions: new Subscriptions(metadata) };
    this.sharePartitions = new SharePartitions(queueContext);
    const { queues, shareGroups } = createQueues(queueContext, this.sharePartitions, this.#onceJoined);
    this.queues = queues;
    this.shareGroups = shareGroups;
    this.monitoring = new Monitoring(this.#parts, this.sharePartitions);
    this.users = new KnownUsers(context, metadata);
    this.partitions = new LocalPartitions(cluster);
  }

  /** Recovers the logs before registering, so that the controller never counts on a replica that is not there. */
  async start(listeners: readonly AdvertisedListener[]): Promise<void> {
    await this.replicas.start(this.controller);
    this.#handlePeers();
    await this.#membership.join(await this.context.transport.listen(), listeners);
    this.#joined = true;
    const { fail } = this.context;
    const { signal } = this.#stopped;
    if (this.users.areAclsEnforced)
      this.users.followPeers(() => this.#membership.isStoreUnreachable, signal).catch(fail);
    this.health.run(signal).catch(fail);
    abortAbandoned(this.#parts, signal).catch(fail);
    this.sharePartitions.run(signal).catch(fail);
    this.metadata.changed.notify();
  }

  /** Gives up this broker's leaderships. It still passes requests on to the others. */
  handOver(): Promise<void> {
    return this.#membership.handOver();
  }

  async stop(): Promise<void> {
    this.#stopped.abort();
    await this.#writer.drain(DRAIN_TIMEOUT_MS);
    await this.context.schemaEngine.close();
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
    const described = describeCluster(this.#parts, listenerName);
    return { clusterId: this.#directory.clusterId ?? '', ...described };
  }

  electLeaders(partitions: readonly TopicPartition[], request: ElectionRequest): Promise<ElectionOutcome[]> {
    return electLeaders(this.#parts, partitions, request);
  }

  rewindCutCommits(commits: readonly KeyedCommit[]): Promise<KeyedCommit[]> {
    return rewindCutCommits(this.#parts, commits);
  }

  get #knowsTopics(): boolean {
    return this.#joined && !this.metadata.mayLackTopics;
  }

  /** Until this broker has joined its cluster, its metadata may be from long ago. */
  readonly #onceJoined: OnceJoined =
    (work) =>
    (...args) =>
      this.#knowsTopics ? work(...args) : this.#awaitJoin().then(() => work(...args));

  async #awaitJoin(): Promise<void> {
    const timeoutMs = this.context.config['request.timeout.ms'];
    if (!(await this.metadata.changed.until(() => this.#knowsTopics, timeoutMs)))
      throw new HighwaterError('BROKER_NOT_AVAILABLE', this.whyNotReady() ?? '');
  }

  // The calls of `BrokerApi` that need current metadata.

  readonly listTopics: BrokerApi['listTopics'] = this.#onceJoined(async () => this.admin.list());

  readonly describeTopic: BrokerApi['describeTopic'] = this.#onceJoined(async (name) =>
    this.admin.describe(name),
  );

  readonly createTopic: BrokerApi['createTopic'] = this.#onceJoined((topic) => this.admin.create(topic));

  readonly alterTopic: BrokerApi['alterTopic'] = this.#onceJoined((...args) => this.admin.alter(...args));

  readonly previewTopicChange: BrokerApi['previewTopicChange'] = this.#onceJoined(async (name, change) => {
    const overrides = await this.admin.checkChange(name, change);
    return this.#previewer.preview(this.#parts.router.topic(name), overrides);
  });

  readonly deleteTopic: BrokerApi['deleteTopic'] = this.#onceJoined((name) => this.admin.delete(name));

  readonly electLeader: BrokerApi['electLeader'] = this.#onceJoined(async (topic, partition, request) => {
    const [outcome] = (await this.electLeaders([{ topic, partition }], request)) as [ElectionOutcome];
    if ('code' in outcome) throw HighwaterError.from(outcome);
    return outcome;
  });

  readonly describeTopicConfig: BrokerApi['describeTopicConfig'] = this.#onceJoined(async (name) =>
    this.admin.describeConfig(name),
  );

  readonly describeBrokerConfig: BrokerApi['describeBrokerConfig'] = this.#onceJoined(async (id) => {
    const { brokerId, config, router } = this.#parts;
    if (id === brokerId) return describeBrokerConfig(config);
    if (!this.metadata.image.brokers.has(id))
      throw new HighwaterError('BROKER_ID_NOT_REGISTERED', `Broker ${id} is not registered.`);
    return (await router.call(id, DescribeBrokerConfig, {}, { timeoutMs: DESCRIBE_TIMEOUT_MS })).config;
  });

  readonly prepareWrites: BrokerApi['prepareWrites'] = this.#onceJoined((topic) =>
    this.#writer.prepare(topic, this.#valuePreviewer),
  );

  readonly previewValues: BrokerApi['previewValues'] = this.#onceJoined(async (topic, values) =>
    this.#valuePreviewer.preview(this.#parts.router.topic(topic), values),
  );

  readonly write: BrokerApi['write'] = this.#onceJoined((...args) => this.#writer.write(...args));

  readonly transact: BrokerApi['transact'] = this.#onceJoined((request) =>
    this.#transactor.transact(request),
  );

  readonly read: BrokerApi['read'] = this.#onceJoined((...args) => this.#parts.reader.read(...args));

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
    transport.handle(DescribeReplicas, ({ keys }) => ({ replicas: reportReplicas(this.#parts, keys) }));
  }
}
