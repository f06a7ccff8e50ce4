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
  NewTopicBody,
  PartitionOffset,
  PlannedMove,
  QueueChange,
  QueueDescription,
  QueueResetBody,
  QueueSummary,
  Reassignment,
  RedriveReply,
  ResetBody,
  TopicChangeBody,
  TopicChangePreview,
  TopicDescription,
  TopicPartition,
  TopicSummary,
  UserDescription,
} from '@highwater/protocol/portable';
import { Connection, type Request } from './connection.ts';
import type { ConnectionOptions } from './connection-options.ts';
import {
  CONNECTION_OPTIONS,
  checkNoOptions,
  checkOptionNames,
  type OptionNames,
  TOPIC_OPTIONS,
} from './option-names.ts';
import { aclsPath, groupPath, queuePath, queueTopicPath, topicPath, userPath } from './paths.ts';

export type { BalanceRequest, DrainDescription, MoveDescription, MoveOptions, PlannedMove, Reassignment };

/** The value of a setting. A number past 2^53 needs a bigint or a string. */
export type SettingValue = string | number | bigint | boolean;

export interface TopicChange extends Pick<TopicChangeBody, 'partitions'> {
  /** Null puts a setting back to its default. Settings that are not named stay as they are. */
  config?: Record<string, SettingValue | null>;
}

/** A field that is left out takes the brokers' default. */
export interface NewTopic extends Omit<NewTopicBody, 'config'> {
  config?: Record<string, SettingValue>;
}

export interface OffsetReset extends Omit<ResetBody, 'to'> {
  /** A time is epoch milliseconds, or ISO 8601 with a zone. An offset or a shift past the log stops at its edge. */
  to: 'earliest' | 'latest' | number | { timestamp: number | string } | { shiftBy: number };
}

export interface QueueReset extends Omit<QueueResetBody, 'to'> {
  /** A time is epoch milliseconds, or ISO 8601 with a zone. */
  to: 'earliest' | 'latest' | { timestamp: number | string };
}

const MOVE_OPTIONS: OptionNames<MoveOptions> = { throttleBytesPerSecond: true, dryRun: true };
const QUEUE_FIELDS: OptionNames<QueueChange> = {
  maxAttempts: true,
  backoff: true,
  lockMs: true,
  deadLetterTopic: true,
  orderByKey: true,
  topics: true,
};
const ACL_FIELDS: OptionNames<Acl> = {
  principal: true,
  host: true,
  resourceType: true,
  resourceName: true,
  patternType: true,
  operation: true,
  permission: true,
};

/** Manages a cluster's topics, groups, queues and brokers. Its methods reject with a `HighwaterError`. */
export class Admin {
  readonly #connection: Connection;

  constructor(options: ConnectionOptions) {
    checkOptionNames('Admin', options, CONNECTION_OPTIONS);
    this.#connection = new Connection(options);
  }

  describeCluster(): Promise<ClusterDescription> {
    return this.#connection.send({ method: 'GET', path: '/v1/cluster', field: 'clusterId' });
  }

  listTopics(): Promise<TopicSummary[]> {
    return this.#list({ method: 'GET', path: '/v1/topics', field: 'topics' });
  }

  /** Resolves once the topic takes writes. */
  async createTopic(topic: NewTopic): Promise<TopicDescription> {
    checkFields('createTopic', topic, TOPIC_OPTIONS);
    return this.#connection.send({ method: 'POST', path: '/v1/topics', body: topic, field: 'name' });
  }

  async describeTopic(name: string): Promise<TopicDescription> {
    return this.#connection.send({ method: 'GET', path: topicPath(name), field: 'name' });
  }

  /** With `dryRun` the call changes nothing, and resolves to the records that the change would remove. */
  alterTopic(name: string, change: TopicChange & { dryRun: true }): Promise<TopicChangePreview>;
  alterTopic(name: string, change: TopicChange & { dryRun?: false }): Promise<TopicDescription>;
  alterTopic(
    name: string,
    change: TopicChange & { dryRun?: boolean },
  ): Promise<TopicDescription | TopicChangePreview>;
  async alterTopic(
    name: string,
    change: TopicChange & { dryRun?: boolean },
  ): Promise<TopicDescription | TopicChangePreview> {
    checkFields('alterTopic', change, { partitions: true, config: true, dryRun: true });
    return this.#connection.send({ method: 'PATCH', path: topicPath(name), body: change, field: 'name' });
  }

  async deleteTopic(name: string, options?: never): Promise<void> {
    checkNoOptions('deleteTopic', options);
    await this.#connection.send({ method: 'DELETE', path: topicPath(name) });
  }

  /** An `unclean` election can lose acknowledged records, so look at a `dryRun` first. */
  async electLeader({ topic, partition }: TopicPartition, request: ElectionRequest): Promise<ElectionResult> {
    checkFields('electLeader', request, { type: true, dryRun: true, leader: true });
    const path = `${topicPath(topic)}/partitions/${encodeURIComponent(partition)}/election`;
    return this.#connection.send({ method: 'POST', path, body: request, field: 'leader' });
  }

  /** Lists every setting, with where its value comes from. */
  async describeTopicConfig(name: string): Promise<ConfigEntry[]> {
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
    partitions: readonly Reassignment[],
    options: MoveOptions = {},
  ): Promise<PlannedMove[]> {
    checkFields('reassignPartitions', options, MOVE_OPTIONS);
    return this.#list({
      method: 'POST',
      path: '/v1/moves',
      body: { ...options, partitions },
      field: 'moves',
    });
  }

  async setReplicationFactor(
    topic: string,
    replicationFactor: number,
    options: MoveOptions = {},
  ): Promise<PlannedMove[]> {
    checkFields('setReplicationFactor', options, MOVE_OPTIONS);
    const path = `${topicPath(topic)}/replication-factor`;
    return this.#list({ method: 'PUT', path, body: { ...options, replicationFactor }, field: 'moves' });
  }

  async balance(request: BalanceRequest = {}): Promise<PlannedMove[]> {
    checkFields('balance', request, { ...MOVE_OPTIONS, topics: true, brokers: true });
    return this.#list({ method: 'POST', path: '/v1/cluster/balance', body: request, field: 'moves' });
  }

  /** Cancels the moves of these partitions, or every move if none are given. */
  async cancelMoves(partitions?: readonly TopicPartition[], options?: never): Promise<PlannedMove[]> {
    checkNoOptions('cancelMoves', options);
    const body = { partitions: partitions?.map(nameOnly) };
    return this.#list({ method: 'POST', path: '/v1/moves/cancel', body, field: 'moves' });
  }

  /** Throttles the moves of these partitions, or every move under way if none are given. */
  throttleMoves(
    throttleBytesPerSecond: number,
    partitions?: readonly TopicPartition[],
  ): Promise<PlannedMove[]> {
    const body = { throttleBytesPerSecond, partitions: partitions?.map(nameOnly) };
    return this.#list({ method: 'PATCH', path: '/v1/moves', body, field: 'moves' });
  }

  async drainBroker(id: number, options: MoveOptions = {}): Promise<PlannedMove[]> {
    checkFields('drainBroker', options, MOVE_OPTIONS);
    return this.#list({ method: 'PUT', path: `${brokerPath(id)}/drain`, body: options, field: 'moves' });
  }

  describeDrain(id: number): Promise<DrainDescription> {
    return this.#connection.send({ method: 'GET', path: `${brokerPath(id)}/drain`, field: 'replicaCount' });
  }

  /** Resolves to the moves that were cancelled. Replicas that have already left the broker do not return. */
  async undoDrain(id: number, options?: never): Promise<PlannedMove[]> {
    checkNoOptions('undoDrain', options);
    return this.#list({ method: 'DELETE', path: `${brokerPath(id)}/drain`, field: 'moves' });
  }

  /** The broker must be stopped, and hold no replica. */
  async removeBroker(id: number, options?: never): Promise<void> {
    checkNoOptions('removeBroker', options);
    await this.#connection.send({ method: 'DELETE', path: brokerPath(id) });
  }

  listGroups(): Promise<GroupSummary[]> {
    return this.#list({ method: 'GET', path: '/v1/groups', field: 'groups' });
  }

  async describeGroup(name: string): Promise<GroupDescription> {
    return this.#connection.send({ method: 'GET', path: groupPath(name), field: 'members' });
  }

  /** The group must have no members. */
  async deleteGroup(name: string, options?: never): Promise<void> {
    checkNoOptions('deleteGroup', options);
    await this.#connection.send({ method: 'DELETE', path: groupPath(name) });
  }

  /** Resolves to the new offsets. The group must have no members, and is created if it is missing. */
  async resetOffsets(group: string, reset: OffsetReset): Promise<PartitionOffset[]> {
    checkFields('resetOffsets', reset, { topic: true, partitions: true, to: true, dryRun: true });
    return this.#list({ method: 'PUT', path: `${groupPath(group)}/offsets`, body: reset, field: 'offsets' });
  }

  listQueues(): Promise<QueueSummary[]> {
    return this.#list({ method: 'GET', path: '/v1/queues', field: 'queues' });
  }

  async describeQueue(name: string): Promise<QueueDescription> {
    return this.#connection.send({ method: 'GET', path: queuePath(name), field: 'partitions' });
  }

  /** Creates the queue if it is missing. A setting that is left out stays, and null returns it to its default. */
  async alterQueue(name: string, change: QueueChange = {}): Promise<QueueDescription> {
    checkFields('alterQueue', change, QUEUE_FIELDS);
    return this.#connection.send({ method: 'PUT', path: queuePath(name), body: change, field: 'partitions' });
  }

  /** Forgets what the queue has settled. Its topics and its dead-letter topic stay. */
  async deleteQueue(name: string, options?: never): Promise<void> {
    checkNoOptions('deleteQueue', options);
    await this.#connection.send({ method: 'DELETE', path: queuePath(name) });
  }

  /** Sends the queue's dead letters back to it. `missing` counts those that their topic no longer has. */
  async redriveQueue(name: string, options?: never): Promise<{ redriven: number; missing: number }> {
    checkNoOptions('redriveQueue', options);
    const request = { method: 'POST', path: `${queuePath(name)}/redrive`, field: 'redriven' } as const;
    const { redriven, missing = 0 } = await this.#connection.send<RedriveReply>(request);
    return { redriven, missing };
  }

  /** Purges or rewinds the queue, and resolves to the offsets that it goes on from. Workers lose their locks. */
  async resetQueue(name: string, reset: QueueReset): Promise<PartitionOffset[]> {
    checkFields('resetQueue', reset, { to: true, topic: true, dryRun: true });
    return this.#list({ method: 'POST', path: `${queuePath(name)}/reset`, body: reset, field: 'offsets' });
  }

  /** Stop the topic's workers first, since their next receive would start the queue on it again. */
  async removeQueueTopic(name: string, topic: string, options?: never): Promise<void> {
    checkNoOptions('removeQueueTopic', options);
    await this.#connection.send({ method: 'DELETE', path: queueTopicPath(name, topic) });
  }

  whoAmI(): Promise<CallerDescription> {
    return this.#connection.send({ method: 'GET', path: '/v1/whoami', field: 'principal' });
  }

  listUsers(): Promise<UserDescription[]> {
    return this.#list({ method: 'GET', path: '/v1/users', field: 'users' });
  }

  /** Creates the user if need be. Sessions with its old password end. */
  async setPassword(user: string, password: string): Promise<void> {
    await this.#connection.send({ method: 'PUT', path: userPath(user), body: { password } });
  }

  /** The user's ACLs stay. */
  async deleteUser(user: string, options?: never): Promise<void> {
    checkNoOptions('deleteUser', options);
    await this.#connection.send({ method: 'DELETE', path: userPath(user) });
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

  async #list<Item>(request: Request & { field: string }): Promise<Item[]> {
    return (await this.#connection.send<Record<string, Item[]>>(request))[request.field] as Item[];
  }
}

/** Fails with the code that a broker gives for an unknown field. */
function checkFields<Fields>(owner: string, fields: Fields, names: OptionNames<NoInfer<Fields>>): void {
  checkOptionNames(owner, fields, names, 'INVALID_REQUEST');
}

function brokerPath(id: number): string {
  return `/v1/brokers/${encodeURIComponent(id)}`;
}

/** Keeps only the two fields that a broker accepts, so that an entry from `listMoves` can be passed back. */
function nameOnly({ topic, partition }: TopicPartition): TopicPartition {
  return { topic, partition };
}
