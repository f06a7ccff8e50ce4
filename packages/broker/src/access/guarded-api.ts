import type { Operation, TopicDescription } from '@highwater/protocol';
import type { BrokerApi, KeyIdentity, MovesApi, TopicChange } from '../core/api.ts';
import type { ConsumerApi, MemberRef } from '../core/consumer-api.ts';
import type { AccessApi } from './access-admin.ts';
import type { AccessControl } from './access-control.ts';
import type { Caller } from './caller.ts';
import { clusterFor, pagesFor, previewFor, topicFor } from './disclosure.ts';
import { guardQueues } from './guarded-queues.ts';
import { guardSchemas } from './guarded-schemas.ts';

// The access rules of the HTTP front. Each function here wraps one of the broker's interfaces with the checks for one
// caller. The routes are given only these wrappers, so a route cannot forget a check.

export interface CallerApi extends Omit<BrokerApi, 'monitoring'> {
  readonly monitoring: Pick<BrokerApi['monitoring'], 'scrape' | 'describeTraffic'>;
}

export function guardApi(api: CallerApi, access: AccessControl, caller: Caller): CallerApi {
  const requireWrite = (topic: string): void => {
    caller.require('write', 'topic', topic);
    caller.refuse(access.whyNotAutoCreate(caller, topic));
  };
  const requireAlter = (topic: string, change: TopicChange): void => {
    if (change.config) caller.require('alterConfigs', 'topic', topic);
    if (!change.config || change.partitions !== undefined) caller.require('alter', 'topic', topic);
  };
  const owned = (identity: KeyIdentity): KeyIdentity => ({ ...identity, user: caller.principal });
  const shown = (topic: TopicDescription): TopicDescription =>
    topicFor(caller, caller.may('describeConfigs', 'topic', topic.name) ? topic : { ...topic, config: {} });

  return {
    consumers: guardConsumers(api.consumers, access, caller),
    moves: guardMoves(api.moves, caller),
    queues: guardQueues(api.queues, access, caller),
    schemas: guardSchemas(api.schemas, caller),
    monitoring: {
      scrape: onCluster(caller, 'describe', () =>
        api.monitoring.scrape((topic) => caller.mayListTopic(topic)),
      ),
      async describeTraffic() {
        const { timeMs, brokers } = await api.monitoring.describeTraffic();
        const isShown = ({ topic }: { readonly topic: string }): boolean =>
          caller.may('describe', 'topic', topic);
        return {
          timeMs,
          brokers: brokers.map((broker) => ({ ...broker, topics: broker.topics.filter(isShown) })),
        };
      },
    },
    whyNotReady: () => api.whyNotReady(),
    describeCluster: (listenerName) => clusterFor(caller, api.describeCluster(listenerName)),

    listTopics: async () =>
      (await api.listTopics()).filter(({ name }) => caller.may('describe', 'topic', name)),
    async describeTopic(name) {
      caller.require('describe', 'topic', name);
      return shown(await api.describeTopic(name));
    },
    createTopic(topic) {
      caller.refuse(caller.whyNotCreate(topic.name));
      return api.createTopic(topic).then((created) => topicFor(caller, created));
    },
    async alterTopic(name, change) {
      requireAlter(name, change);
      return shown(await api.alterTopic(name, change));
    },
    previewTopicChange(name, change) {
      requireAlter(name, change);
      return api.previewTopicChange(name, change).then((preview) => previewFor(caller, preview));
    },
    deleteTopic(name) {
      caller.require('delete', 'topic', name);
      return api.deleteTopic(name);
    },
    electLeader: onCluster(caller, 'alter', (...args) => api.electLeader(...args)),
    describeTopicConfig(name) {
      caller.require('describeConfigs', 'topic', name);
      return api.describeTopicConfig(name);
    },
    describeBrokerConfig: onCluster(caller, 'describeConfigs', (id) => api.describeBrokerConfig(id)),

    prepareWrites(topic) {
      requireWrite(topic);
      return api.prepareWrites(topic);
    },
    previewValues(topic, values) {
      caller.require('write', 'topic', topic);
      return api.previewValues(topic, values);
    },
    write(topic, records, acks, identity, topicId) {
      requireWrite(topic);
      return api.write(topic, records, acks, identity?.kind === 'key' ? owned(identity) : identity, topicId);
    },
    transact(request) {
      const { topics, commit, identity } = request;
      for (const topic of new Set(topics)) requireWrite(topic);
      if (commit) requireCommit(access, caller, commit, commit.cursor, commit.offsets);
      return api.transact({ ...request, identity: identity && owned(identity) });
    },
    read: (request, signal) =>
      checkAround(
        () => caller.require('read', 'topic', request.topic),
        () => api.read(request, signal),
      ),
  };
}

function guardConsumers(api: ConsumerApi, access: AccessControl, caller: Caller): ConsumerApi {
  return {
    findTopic(name) {
      caller.require('read', 'topic', name);
      return api.findTopic(name);
    },
    listOffsets(topic, position, isolation) {
      caller.require('describe', 'topic', topic);
      return api.listOffsets(topic, position, isolation);
    },
    readMany: (positions, limits, signal) =>
      checkAround(
        () => requireReads(caller, positions.map(topicOf)),
        async () => pagesFor(caller, await api.readMany(positions, limits, signal)),
      ),
    poll(request, signal) {
      requireCommit(access, caller, request, request.cursor, request.seek);
      return checkAround(
        () => requireReads(caller, request.topics),
        async () => pagesFor(caller, await api.poll(request, signal)),
      );
    },
    commit(ref, cursor, offsets) {
      requireCommit(access, caller, ref, cursor, offsets);
      return api.commit(ref, cursor, offsets);
    },
    heartbeat(ref, cursor) {
      caller.require('read', 'group', ref.group);
      return api.heartbeat(ref, cursor);
    },
    leave(ref, cursor, commit) {
      requireCommit(access, caller, ref, commit ? cursor : undefined);
      return api.leave(ref, cursor, commit);
    },
    listGroups: async () => (await api.listGroups()).filter(({ name }) => caller.mayList(name)),
    async describeGroup(name) {
      caller.require('describe', 'group', name);
      const group = await api.describeGroup(name);
      const isShown = (topic: string): boolean => caller.may('describe', 'topic', topic);
      return {
        ...group,
        members: group.members.map((member) => ({
          ...member,
          topics: member.topics.filter(isShown),
          assignment: member.assignment.filter(({ topic }) => isShown(topic)),
        })),
        offsets: group.offsets.filter(({ topic }) => isShown(topic)),
      };
    },
    deleteGroup(name) {
      caller.require('delete', 'group', name);
      return api.deleteGroup(name);
    },
    resetOffsets(reset) {
      caller.require('read', 'group', reset.group);
      caller.require('read', 'topic', reset.topic);
      return api.resetOffsets(reset);
    },
  };
}

function guardMoves(api: MovesApi, caller: Caller): MovesApi {
  return {
    list: onCluster(caller, 'describe', async () =>
      (await api.list()).filter(({ topic }) => caller.mayListTopic(topic)),
    ),
    describeDrain: onCluster(caller, 'describe', (broker) => api.describeDrain(broker)),
    reassign: onCluster(caller, 'alter', (...args) => api.reassign(...args)),
    setReplicationFactor: onCluster(caller, 'alter', (...args) => api.setReplicationFactor(...args)),
    balance: onCluster(caller, 'alter', (request) => api.balance(request)),
    cancel: onCluster(caller, 'alter', (partitions) => api.cancel(partitions)),
    throttle: onCluster(caller, 'alter', (...args) => api.throttle(...args)),
    drain: onCluster(caller, 'alter', (...args) => api.drain(...args)),
    undoDrain: onCluster(caller, 'alter', (broker) => api.undoDrain(broker)),
    removeBroker: onCluster(caller, 'alter', (broker) => api.removeBroker(broker)),
  };
}

export function guardAccess(api: AccessApi, caller: Caller): AccessApi {
  return {
    listUsers: onCluster(caller, 'describe', () => api.listUsers()),
    setPassword: onCluster(caller, 'alter', (name, password) => api.setPassword(name, password)),
    deleteUser: onCluster(caller, 'alter', (name) => api.deleteUser(name)),
    listAcls: onCluster(caller, 'describe', (filter) => api.listAcls(filter)),
    createAcls: onCluster(caller, 'alter', (acls) => api.createAcls(acls)),
    deleteAcls: onCluster(caller, 'alter', (filters) => api.deleteAcls(filters)),
  };
}

function onCluster<Args extends unknown[], Result>(
  caller: Caller,
  operation: Operation,
  action: (...args: Args) => Result,
): (...args: Args) => Result {
  return (...args) => {
    caller.require(operation, 'cluster');
    return action(...args);
  };
}

/** Checks before and after the read, since a right can be taken away while a read waits. */
async function checkAround<Result>(check: () => void, read: () => Promise<Result>): Promise<Result> {
  check();
  const result = await read();
  check();
  return result;
}

function topicOf({ topic }: { readonly topic: string }): string {
  return topic;
}

function requireReads(caller: Caller, topics: Iterable<string>): void {
  for (const topic of new Set(topics)) caller.require('read', 'topic', topic);
}

function requireCommit(
  access: AccessControl,
  caller: Caller,
  ref: MemberRef,
  cursor: string | undefined,
  offsets: readonly { readonly topic: string }[] = [],
): void {
  caller.require('read', 'group', ref.group);
  if (cursor !== undefined) requireReads(caller, access.topicsOf(ref, cursor));
  requireReads(caller, offsets.map(topicOf));
}
