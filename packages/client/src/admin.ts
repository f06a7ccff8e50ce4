import type {
  Acl,
  AclFilter,
  BalanceRequest,
  CallerDescription,
  ClusterDescription,
  ConfigEntry,
  DrainDescription,
  ElectionRequest,
  ElectionResult,
  GroupDescription,
  GroupSummary,
  MoveDescription,
  MoveOptions,
  NewAcl,
  PartitionOffset,
  PlannedMove,
  QueueChange,
  QueueDescription,
  QueueSummary,
  Reassignment,
  RedriveReply,
  TopicChangePreview,
  TopicDescription,
  TopicPartition,
  TopicSummary,
  UserDescription,
} from '@highwater/protocol/portable';
import {
  ACL_FIELDS,
  brokerPath,
  checkFields,
  MOVE_OPTIONS,
  nameOnly,
  QUEUE_FIELDS,
} from './admin-requests.ts';
import { createTypedTopic, registerSchema } from './admin-schemas.ts';
import type {
  NewTopic,
  OffsetReset,
  QueueReset,
  RegistrationOptions,
  SchemaRegistration,
  TopicChange,
  TypedTopicOptions,
} from './admin-types.ts';
import { Connection, type Request } from './connection.ts';
import type { ConnectionOptions } from './connection-options.ts';
import { CONNECTION_OPTIONS, checkNoOptions, checkOptionNames, TOPIC_OPTIONS } from './option-names.ts';
import { aclsPath, groupPath, queuePath, queueTopicPath, topicPath, userPath } from './paths.ts';
import { isTopic, type Topic, type WithTopics, withTopicNames } from './topic.ts';

/** Manages a cluster's topics, groups, queues and brokers. Its methods reject with a `HighwaterError`. */
export class Admin {
  readonly #connection: Connection;

  constructor(options: ConnectionOptions) {
    checkOptionNames('Admin', options, CONNECTION_OPTIONS);
    this.#connection = new Connection(options);
  }

  describeCluster(): Promise<ClusterDescription> {
    return this.#send({ method: 'GET', path: '/v1/cluster', field: 'clusterId' });
  }

  listTopics(): Promise<TopicSummary[]> {
    return this.#list({ method: 'GET', path: '/v1/topics', field: 'topics' });
  }

  /** Resolves once the topic takes writes. */
  createTopic(topic: Topic, options?: TypedTopicOptions): Promise<TopicDescription>;
  /** Resolves once the topic takes writes. */
  createTopic(topic: NewTopic | (Omit<NewTopic, 'name'> & { name: Topic })): Promise<TopicDescription>;
  async createTopic(topic: object, options: TypedTopicOptions = {}): Promise<TopicDescription> {
    if (isTopic(topic)) return createTypedTopic(this, this.#connection, topic, options);
    checkNoOptions('createTopic, with no typed topic,', options);
    checkFields('createTopic', topic as NewTopic, TOPIC_OPTIONS);
    return this.#send({ method: 'POST', path: '/v1/topics', body: withTopicNames(topic), field: 'name' });
  }

  /** Registers the JSON Schema of a typed topic's validator. */
  registerSchema(topic: Topic, options?: RegistrationOptions & { schema?: never }): Promise<{ id: number }>;
  /** Adds a version to the subject of the topic's values, unless it has this one. Rejects if the version is not compatible. */
  registerSchema(topic: string | Topic, registration: SchemaRegistration): Promise<{ id: number }>;
  registerSchema(topic: string | Topic, registration: RegistrationOptions = {}): Promise<{ id: number }> {
    return registerSchema(this, this.#connection, topic, registration);
  }

  async describeTopic(name: string | Topic): Promise<TopicDescription> {
    return this.#send({ method: 'GET', path: topicPath(name), field: 'name' });
  }

  /** With `dryRun` the call changes nothing, and resolves to the records that the change would remove. */
  alterTopic(name: string | Topic, change: TopicChange & { dryRun: true }): Promise<TopicChangePreview>;
  alterTopic(name: string | Topic, change: TopicChange & { dryRun?: false }): Promise<TopicDescription>;
  alterTopic(
    name: string | Topic,
    change: TopicChange & { dryRun?: boolean },
  ): Promise<TopicDescription | TopicChangePreview>;
  async alterTopic(
    name: string | Topic,
    change: TopicChange & { dryRun?: boolean },
  ): Promise<TopicDescription | TopicChangePreview> {
    checkFields('alterTopic', change, { partitions: true, config: true, dryRun: true });
    return this.#send({ method: 'PATCH', path: topicPath(name), body: change, field: 'name' });
  }

  async deleteTopic(name: string | Topic, options?: never): Promise<void> {
    checkNoOptions('deleteTopic', options);
    await this.#send({ method: 'DELETE', path: topicPath(name) });
  }

  /** An `unclean` election can lose acknowledged records, so look at a `dryRun` first. */
  async electLeader(
    { topic, partition }: WithTopics<TopicPartition>,
    request: ElectionRequest,
  ): Promise<ElectionResult> {
    checkFields('electLeader', request, { type: true, dryRun: true, leader: true });
    const path = `${topicPath(topic)}/partitions/${encodeURIComponent(partition)}/election`;
    return this.#send({ method: 'POST', path, body: request, field: 'leader' });
  }

  /** Lists every setting, with where its value comes from. */
  async describeTopicConfig(name: string | Topic): Promise<ConfigEntry[]> {
    return this.#list({ method: 'GET', path: `${topicPath(name)}/config`, field: 'config' });
  }

  describeBrokerConfig(id: number): Promise<ConfigEntry[]> {
    return this.#list({ method: 'GET', path: `${brokerPath(id)}/config`, field: 'config' });
  }

  listMoves(): Promise<MoveDescription[]> {
    return this.#list({ method: 'GET', path: '/v1/moves', field: 'moves' });
  }

  /**
   * Like every method that starts moves, this resolves once they are recorded. `listMoves` shows them until they end.
   */
  async reassignPartitions(
    partitions: readonly WithTopics<Reassignment>[],
    options: MoveOptions = {},
  ): Promise<PlannedMove[]> {
    checkFields('reassignPartitions', options, MOVE_OPTIONS);
    return this.#list({
      method: 'POST',
      path: '/v1/moves',
      body: {
        ...options,
        partitions: Array.isArray(partitions) ? partitions.map(withTopicNames) : partitions,
      },
      field: 'moves',
    });
  }

  async setReplicationFactor(
    topic: string | Topic,
    replicationFactor: number,
    options: MoveOptions = {},
  ): Promise<PlannedMove[]> {
    checkFields('setReplicationFactor', options, MOVE_OPTIONS);
    const path = `${topicPath(topic)}/replication-factor`;
    return this.#list({ method: 'PUT', path, body: { ...options, replicationFactor }, field: 'moves' });
  }

  async balance(request: WithTopics<BalanceRequest> = {}): Promise<PlannedMove[]> {
    checkFields('balance', request, { ...MOVE_OPTIONS, topics: true, brokers: true });
    return this.#list({
      method: 'POST',
      path: '/v1/cluster/balance',
      body: withTopicNames(request),
      field: 'moves',
    });
  }

  /** Cancels the moves of these partitions, or every move if none are given. */
  async cancelMoves(
    partitions?: readonly WithTopics<TopicPartition>[],
    options?: never,
  ): Promise<PlannedMove[]> {
    checkNoOptions('cancelMoves', options);
    const body = { partitions: partitions?.map(nameOnly) };
    return this.#list({ method: 'POST', path: '/v1/moves/cancel', body, field: 'moves' });
  }

  /** Throttles the moves of these partitions, or every move under way if none are given. */
  throttleMoves(
    throttleBytesPerSecond: number,
    partitions?: readonly WithTopics<TopicPartition>[],
  ): Promise<PlannedMove[]> {
    const body = { throttleBytesPerSecond, partitions: partitions?.map(nameOnly) };
    return this.#list({ method: 'PATCH', path: '/v1/moves', body, field: 'moves' });
  }

  async drainBroker(id: number, options: MoveOptions = {}): Promise<PlannedMove[]> {
    checkFields('drainBroker', options, MOVE_OPTIONS);
    return this.#list({ method: 'PUT', path: `${brokerPath(id)}/drain`, body: options, field: 'moves' });
  }

  describeDrain(id: number): Promise<DrainDescription> {
    return this.#send({ method: 'GET', path: `${brokerPath(id)}/drain`, field: 'replicaCount' });
  }

  /** Resolves to the moves that were cancelled. Replicas that have already left the broker do not return. */
  async undoDrain(id: number, options?: never): Promise<PlannedMove[]> {
    checkNoOptions('undoDrain', options);
    return this.#list({ method: 'DELETE', path: `${brokerPath(id)}/drain`, field: 'moves' });
  }

  /** The broker must be stopped, and hold no replica. */
  async removeBroker(id: number, options?: never): Promise<void> {
    checkNoOptions('removeBroker', options);
    await this.#send({ method: 'DELETE', path: brokerPath(id) });
  }

  listGroups(): Promise<GroupSummary[]> {
    return this.#list({ method: 'GET', path: '/v1/groups', field: 'groups' });
  }

  async describeGroup(name: string): Promise<GroupDescription> {
    return this.#send({ method: 'GET', path: groupPath(name), field: 'members' });
  }

  /** The group must have no members. */
  async deleteGroup(name: string, options?: never): Promise<void> {
    checkNoOptions('deleteGroup', options);
    await this.#send({ method: 'DELETE', path: groupPath(name) });
  }

  /** Resolves to the new offsets. The group must have no members, and is created if it is missing. */
  async resetOffsets(group: string, reset: WithTopics<OffsetReset>): Promise<PartitionOffset[]> {
    checkFields('resetOffsets', reset, { topic: true, partitions: true, to: true, dryRun: true });
    return this.#list({
      method: 'PUT',
      path: `${groupPath(group)}/offsets`,
      body: withTopicNames(reset),
      field: 'offsets',
    });
  }

  listQueues(): Promise<QueueSummary[]> {
    return this.#list({ method: 'GET', path: '/v1/queues', field: 'queues' });
  }

  async describeQueue(name: string): Promise<QueueDescription> {
    return this.#send({ method: 'GET', path: queuePath(name), field: 'partitions' });
  }

  /** Creates the queue if it is missing. A setting that is left out stays, and null returns it to its default. */
  async alterQueue(name: string, change: WithTopics<QueueChange> = {}): Promise<QueueDescription> {
    checkFields('alterQueue', change, QUEUE_FIELDS);
    return this.#send({
      method: 'PUT',
      path: queuePath(name),
      body: withTopicNames(change),
      field: 'partitions',
    });
  }

  /** Forgets what the queue has settled. Its topics and its dead-letter topic stay. */
  async deleteQueue(name: string, options?: never): Promise<void> {
    checkNoOptions('deleteQueue', options);
    await this.#send({ method: 'DELETE', path: queuePath(name) });
  }

  /** Sends the queue's dead letters back to it. `missing` counts those that their topic no longer has. */
  async redriveQueue(name: string, options?: never): Promise<{ redriven: number; missing: number }> {
    checkNoOptions('redriveQueue', options);
    const request = { method: 'POST', path: `${queuePath(name)}/redrive`, field: 'redriven' } as const;
    const { redriven, missing = 0 } = await this.#send<RedriveReply>(request);
    return { redriven, missing };
  }

  /** Purges or rewinds the queue, and resolves to the offsets that it goes on from. Workers lose their locks. */
  async resetQueue(name: string, reset: WithTopics<QueueReset>): Promise<PartitionOffset[]> {
    checkFields('resetQueue', reset, { to: true, topic: true, dryRun: true });
    return this.#list({
      method: 'POST',
      path: `${queuePath(name)}/reset`,
      body: withTopicNames(reset),
      field: 'offsets',
    });
  }

  /** Stop the topic's workers first, since their next receive would start the queue on it again. */
  async removeQueueTopic(name: string, topic: string | Topic, options?: never): Promise<void> {
    checkNoOptions('removeQueueTopic', options);
    await this.#send({ method: 'DELETE', path: queueTopicPath(name, topic) });
  }

  whoAmI(): Promise<CallerDescription> {
    return this.#send({ method: 'GET', path: '/v1/whoami', field: 'principal' });
  }

  listUsers(): Promise<UserDescription[]> {
    return this.#list({ method: 'GET', path: '/v1/users', field: 'users' });
  }

  /** Creates the user if need be. Sessions with its old password end. */
  async setPassword(user: string, password: string): Promise<void> {
    await this.#send({ method: 'PUT', path: userPath(user), body: { password } });
  }

  /** The user's ACLs stay. */
  async deleteUser(user: string, options?: never): Promise<void> {
    checkNoOptions('deleteUser', options);
    await this.#send({ method: 'DELETE', path: userPath(user) });
  }

  async listAcls(filter: AclFilter = {}): Promise<Acl[]> {
    checkFields('listAcls', filter, ACL_FIELDS);
    return this.#list({ method: 'GET', path: aclsPath(filter), field: 'acls' });
  }

  /** Adds all of the ACLs, or none. */
  async createAcls(acls: readonly NewAcl[], options?: never): Promise<Acl[]> {
    checkNoOptions('createAcls', options);
    for (const acl of [acls].flat()) checkFields('An ACL', acl, ACL_FIELDS);
    return this.#list({ method: 'POST', path: '/v1/acls', body: { acls }, field: 'acls' });
  }

  /** Resolves to the ACLs that were deleted. */
  async deleteAcls(filter: AclFilter, options?: never): Promise<Acl[]> {
    checkNoOptions('deleteAcls', options);
    checkFields('deleteAcls', filter, ACL_FIELDS);
    return this.#list({ method: 'DELETE', path: aclsPath(filter), field: 'acls' });
  }

  close(): Promise<void> {
    return this.#connection.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }

  #send<Reply>(request: Request): Promise<Reply> {
    return this.#connection.sendInTrace(request);
  }

  async #list<Item>(request: Request & { field: string }): Promise<Item[]> {
    return (await this.#send<Record<string, Item[]>>(request))[request.field] as Item[];
  }
}
