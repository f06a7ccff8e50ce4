import type { QueueKey } from '@highwater/config';
import type { Failure, Operation } from '@highwater/protocol';
import {
  AlterConfigs,
  AlterPartitionReassignments,
  AlterUserScramCredentials,
  CreateAcls,
  CreatePartitions,
  CreateTopics,
  DeleteAcls,
  DeleteTopics,
  DescribeAcls,
  DescribeClientQuotas,
  DescribeConfigs,
  DescribeLogDirs,
  DescribeUserScramCredentials,
  ElectLeaders,
  IncrementalAlterConfigs,
  KAFKA_ERRORS,
  ListConfigResources,
  ListPartitionReassignments,
} from '@highwater/protocol/kafka';
import type { Caller } from '../../access/caller.ts';
import { RESOURCE_TYPES, type Resource } from '../admin/configs.ts';
import { statusOf } from '../admin/outcomes.ts';
import type { RequestContext } from '../handler.ts';
import { defineRule, filterItems, mapReply, perItemRule, type Rule, wholeRequestRule } from './rule.ts';

const DEAD_LETTER_KEY: QueueKey = 'errors.deadletterqueue.topic.name';
const DELETE_OPERATION = 1;

interface SettingChange extends Resource {
  readonly configs: readonly { name: string; value: string | null; configOperation?: number }[];
}

function onCluster(operation: Operation): (caller: Caller) => Failure | undefined {
  return (caller) => caller.whyNot(operation, 'cluster');
}

function onSettings(
  operation: Operation,
): (resource: Resource, guarded: { caller: Caller }) => Failure | undefined {
  return ({ resourceType, resourceName }, { caller }) => {
    if (resourceType === RESOURCE_TYPES.topic) return caller.whyNot(operation, 'topic', resourceName);
    if (resourceType === RESOURCE_TYPES.group) return caller.whyNot(operation, 'group', resourceName);
    return caller.whyNot(operation, 'cluster');
  };
}

/** A queue copies records to its dead-letter topic, so a change of that topic needs rights on topics too. */
function whyNotDeadLetters(
  { resourceType, resourceName: group, configs }: SettingChange,
  { access, login }: RequestContext,
  replacesAll: boolean,
): Failure | undefined {
  if (resourceType !== RESOURCE_TYPES.group) return undefined;
  const edit = configs.find(({ name }) => name.trim().toLowerCase() === DEAD_LETTER_KEY);
  if (!edit && !replacesAll) return undefined;
  const topic = edit?.configOperation === DELETE_OPERATION ? null : (edit?.value ?? null);
  return access.whyNotDeadLetterTopic(login.caller, group, topic);
}

function settingChangesRule(api: typeof AlterConfigs | typeof IncrementalAlterConfigs): Rule {
  return perItemRule(api, {
    from: 'resources',
    to: 'responses',
    whyNot: (resource, guarded) =>
      onSettings('alterConfigs')(resource, guarded) ??
      whyNotDeadLetters(resource, guarded.context, api === AlterConfigs),
    refuse: ({ resourceType, resourceName }, status) => ({ resourceType, resourceName, ...status }),
  });
}

const listConfigResources = defineRule(ListConfigResources, ({ request, caller, pass }) => {
  const denial = caller.whyNot('describeConfigs', 'cluster');
  if (denial) return { ...statusOf(denial), configResources: [] };
  return mapReply<typeof ListConfigResources>(pass(request), (reply) => ({
    ...reply,
    configResources: reply.configResources.filter(({ resourceType, resourceName }) => {
      if (resourceType === RESOURCE_TYPES.topic) return caller.mayListTopic(resourceName);
      return resourceType !== RESOURCE_TYPES.group || caller.mayList(resourceName);
    }),
  }));
});

const createTopics = defineRule(CreateTopics, (guarded) => {
  const { caller } = guarded;
  const answering = filterItems(guarded, {
    from: 'topics',
    to: 'topics',
    whyNot: ({ name }) => caller.whyNotCreate(name),
    refuse: ({ name }, status) => ({ name, ...status }),
  });
  return mapReply<typeof CreateTopics>(answering, ({ topics }) => ({
    topics: topics.map((topic) =>
      topic.errorCode !== KAFKA_ERRORS.NONE || caller.may('describeConfigs', 'topic', topic.name)
        ? topic
        : { ...topic, configs: [], topicConfigErrorCode: KAFKA_ERRORS.TOPIC_AUTHORIZATION_FAILED },
    ),
  }));
});

const deleteTopics = defineRule(DeleteTopics, (guarded) => {
  const { caller, context } = guarded;
  if (context.version < 6) {
    return filterItems(guarded, {
      from: 'topicNames',
      to: 'responses',
      whyNot: (name) => caller.whyNot('delete', 'topic', name),
      refuse: (name, status) => ({ name, ...status }),
    });
  }
  return filterItems(guarded, {
    from: 'topics',
    to: 'responses',
    whyNot(topic) {
      const name = topic.name ?? context.topics.byId(topic.topicId)?.name;
      return name === undefined ? undefined : caller.whyNot('delete', 'topic', name);
    },
    // The message would give away the name of a topic that was asked for by its id.
    refuse: (topic, status) => ({ ...topic, ...status, ...(topic.name === null && { errorMessage: null }) }),
  });
});

const describeLogDirs = defineRule(DescribeLogDirs, ({ request, caller, pass }) => {
  const denial = caller.whyNot('describe', 'cluster');
  if (denial) return { ...statusOf(denial), results: [] };
  return mapReply<typeof DescribeLogDirs>(pass(request), (reply) => ({
    ...reply,
    results: reply.results.map((directory) => ({
      ...directory,
      topics: directory.topics.filter(({ name }) => caller.mayListTopic(name)),
    })),
  }));
});

const listReassignments = defineRule(ListPartitionReassignments, ({ request, caller, pass }) => {
  const denial = caller.whyNot('describe', 'cluster');
  if (denial) return { ...statusOf(denial), topics: [] };
  return mapReply<typeof ListPartitionReassignments>(pass(request), (reply) => ({
    ...reply,
    topics: reply.topics.filter(({ name }) => caller.mayListTopic(name)),
  }));
});

export const ADMIN_RULES: readonly Rule[] = [
  createTopics,
  deleteTopics,
  perItemRule(CreatePartitions, {
    from: 'topics',
    to: 'results',
    whyNot: ({ name }, { caller }) => caller.whyNot('alter', 'topic', name),
    refuse: ({ name }, status) => ({ name, ...status }),
  }),
  perItemRule(DescribeConfigs, {
    from: 'resources',
    to: 'results',
    whyNot: onSettings('describeConfigs'),
    refuse: ({ resourceType, resourceName }, status) => ({
      resourceType,
      resourceName,
      ...status,
      configs: [],
    }),
  }),
  settingChangesRule(AlterConfigs),
  settingChangesRule(IncrementalAlterConfigs),
  listConfigResources,
  describeLogDirs,
  wholeRequestRule(ElectLeaders, onCluster('alter'), (status, { topicPartitions }) => ({
    ...status,
    replicaElectionResults: (topicPartitions ?? []).map(({ topic, partitions }) => ({
      topic,
      partitionResult: partitions.map((partitionId) => ({ partitionId, ...status })),
    })),
  })),
  wholeRequestRule(AlterPartitionReassignments, onCluster('alter'), (status) => ({
    ...status,
    responses: [],
  })),
  listReassignments,
  wholeRequestRule(DescribeAcls, onCluster('describe'), (status) => ({ ...status, resources: [] })),
  wholeRequestRule(CreateAcls, onCluster('alter'), (status, { creations }) => ({
    results: creations.map(() => status),
  })),
  wholeRequestRule(DeleteAcls, onCluster('alter'), (status, { filters }) => ({
    filterResults: filters.map(() => ({ ...status, matchingAcls: [] })),
  })),
  wholeRequestRule(DescribeClientQuotas, onCluster('describeConfigs'), (status) => ({
    ...status,
    entries: null,
  })),
  wholeRequestRule(DescribeUserScramCredentials, onCluster('describe'), (status) => ({
    ...status,
    results: [],
  })),
  wholeRequestRule(AlterUserScramCredentials, onCluster('alter'), (status, { deletions, upsertions }) => ({
    results: Array.from(new Set([...deletions, ...upsertions].map(({ name }) => name)), (user) => ({
      user,
      ...status,
    })),
  })),
];
