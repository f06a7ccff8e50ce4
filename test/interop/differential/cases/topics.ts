import {
  CreatePartitions,
  CreateTopics,
  DeleteTopics,
  DescribeLogDirs,
  ElectLeaders,
  KAFKA_ERRORS,
  ListPartitionReassignments,
  Metadata,
} from '@highwater/protocol/kafka';
import { batch } from '../batches.ts';
import { type Script, UNKNOWN_TOPIC_ID } from '../script.ts';

const timeoutMs = 30_000;

export const newTopic = (name: string, rest = {}) => ({
  name,
  numPartitions: 1,
  replicationFactor: 1,
  assignments: [],
  configs: [],
  ...rest,
});
export const configsOf = (config: object) => Object.entries(config).map(([name, value]) => ({ name, value }));
export const placedOn = (...replicas: number[][]) => ({
  numPartitions: -1,
  replicationFactor: -1,
  assignments: replicas.map((brokerIds, partitionIndex) => ({ partitionIndex, brokerIds })),
});
const lookUp = (name: string) => ({ topics: [{ name }], allowAutoTopicCreation: false });

const NEW_TOPICS = {
  defaults: { numPartitions: -1, replicationFactor: -1 },
  placed: placedOn([1], [1]),
  'for Streams': {
    configs: configsOf({
      'cleanup.policy': 'compact,delete',
      'retention.ms': '-1',
      'segment.bytes': '52428800',
      'message.timestamp.type': 'CreateTime',
      'min.compaction.lag.ms': '86400000',
    }),
  },
  'no partitions': { numPartitions: 0 },
  'no replicas': { replicationFactor: 0 },
  'too many replicas': { replicationFactor: 2 },
  'placed and counted': { ...placedOn([1]), numPartitions: 1 },
  'placed on no such broker': placedOn([7]),
  'placed twice on a broker': placedOn([1, 1]),
  'placed with a gap': { ...placedOn(), assignments: [{ partitionIndex: 1, brokerIds: [1] }] },
  'unknown config': { configs: configsOf({ 'no.such.key': '1' }) },
  'bad config': { configs: configsOf({ 'retention.ms': 'soon' }) },
  'null config': { configs: configsOf({ 'retention.ms': null }) },
  'bad name': { name: 'bad name' },
  'long name': { name: 'x'.repeat(250) },
};

export const TOPICS: Script[] = [
  {
    api: CreateTopics,
    title: 'creates what is valid, and says why not',
    async run(peer, version) {
      const ask = (label, topics, validateOnly = false) =>
        peer.ask(label, CreateTopics, version, { topics, validateOnly });
      for (const [label, fields] of Object.entries(NEW_TOPICS)) {
        await ask(label, [newTopic(`${peer.prefix}-${label.replaceAll(' ', '-')}`, fields)]);
      }
      const [taken, twice, checked] = ['a.b', 'twice', 'checked'].map((suffix) => `${peer.prefix}-${suffix}`);
      await peer.topic('a.b');
      await ask(
        'several',
        [twice, taken, twice, `${twice}-not`].map((name) => newTopic(name)),
      );
      const colliding = await peer.call(
        CreateTopics,
        { topics: [newTopic(taken.replace('.', '_'))] },
        version,
      );
      peer.note('CreateTopics colliding name', colliding.topics[0].errorCode);
      await ask('only checked', [newTopic(checked), newTopic(taken)], true);
      await peer.ask('only checked', Metadata, 12, lookUp(checked));
    },
  },
  {
    api: DeleteTopics,
    title: 'deletes by name or id, and a topic made again has a new id',
    async run(peer, version) {
      const ask = (label, topics) =>
        peer.ask(label, DeleteTopics, version, {
          topics,
          topicNames: topics.map(({ name }) => name),
          timeoutMs,
        });
      const { name } = await peer.topic('named');
      await ask('twice', [{ name }, { name }]);
      await ask('several', [{ name: `${name}-missing` }, { name }, { name: 'bad name' }]);
      await peer.until(Metadata, lookUp(name), {
        topics: [{ errorCode: KAFKA_ERRORS.UNKNOWN_TOPIC_OR_PARTITION }],
      });
      await peer.ask('made again', CreateTopics, 7, { topics: [newTopic(name)] });
      if (version < 6) return;
      const other = await peer.topic('other');
      await ask('name and id', [other]);
      await ask('neither', [{}]);
      await ask('by id', [{ topicId: other.topicId }, { topicId: UNKNOWN_TOPIC_ID }]);
    },
  },
  {
    api: CreatePartitions,
    title: 'only adds partitions',
    async run(peer, version) {
      const { name } = await peer.topic('log');
      const ask = (label, topics, validateOnly = false) =>
        peer.ask(label, CreatePartitions, version, {
          topics: topics.map((each) => ({ name, assignments: null, ...each })),
          timeoutMs,
          validateOnly,
        });
      for (const count of [1, 2]) await ask(`to ${count}`, [{ count }]);
      await ask('only checked', [{ count: 9 }], true);
      await ask('twice', [{ count: 3 }, { count: 4 }]);
      await ask('too few placed', [{ count: 4, assignments: [{ brokerIds: [1] }] }]);
      await ask('placed on no such broker', [{ count: 3, assignments: [{ brokerIds: [7] }] }]);
      await ask('placed', [{ count: 3, assignments: [{ brokerIds: [1] }] }]);
      await ask('several', [{ name: `${name}-missing`, count: 4 }, { count: 4 }]);
      await peer.served(name, 4);
      await peer.ask('grown', Metadata, 12, lookUp(name));
    },
  },
  {
    api: DescribeLogDirs,
    title: 'gives the size of each partition',
    async run(peer, version) {
      const { name } = await peer.topic('log');
      await peer.write(name, [batch(3)]);
      const some = [name, `${name}-missing`].map((topic) => ({ topic, partitions: [0, 9] }));
      for (const [label, topics] of Object.entries({ some, none: [], all: null })) {
        for (const result of (await peer.ask(label, DescribeLogDirs, version, { topics })).results) {
          result.topics = result.topics.filter((topic) => topic.name.startsWith(name));
          result.usableBytes = Math.sign(result.usableBytes);
        }
      }
    },
  },
  {
    api: ElectLeaders,
    title: 'says when no election is needed',
    async run(peer, version) {
      const { name } = await peer.topic('log');
      const topicPartitions = [name, `${name}-missing`].map((topic) => ({ topic, partitions: [0, 9] }));
      for (const electionType of [0, 1])
        await peer.ask(`of type ${electionType}`, ElectLeaders, version, { electionType, topicPartitions });
      const all = await peer.ask('all', ElectLeaders, version, { topicPartitions: null });
      all.replicaElectionResults = all.replicaElectionResults.filter(({ topic }) => topic === name);
    },
  },
  {
    api: ListPartitionReassignments,
    title: 'lists none',
    async run(peer, version) {
      const { name } = await peer.topic('log');
      const topics = [name, `${name}-missing`].map((name) => ({ name, partitionIndexes: [0, 9] }));
      await peer.ask('some', ListPartitionReassignments, version, { topics });
      await peer.ask('all', ListPartitionReassignments, version, {});
    },
  },
];
