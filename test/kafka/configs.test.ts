import { AlterConfigs, DescribeConfigs, IncrementalAlterConfigs } from '@highwater/protocol/kafka';
import { expect, test } from 'vitest';
import { codesOf, useAdminCluster } from '../support/kafka-admin.ts';

const [TOPIC, BROKER] = [2, 4];
const [SET, DELETE, APPEND, SUBTRACT] = [0, 1, 2, 3];

const world = useAdminCluster({
  brokers: 1,
  config: { 'log.retention.hours': '1', 'log.index.interval.bytes': '4096' },
});

const entries = (config: object) => Object.entries(config).map(([name, value]) => ({ name, value }));
const create = async (name, config = {}) => (await world.create([{ name, configs: entries(config) }]))[0];
const overridesOf = async (name) => (await world.describe(name)).config;

async function describeConfigs(resourceType, resourceName, configurationKeys = null) {
  const resources = [{ resourceType, resourceName, configurationKeys }];
  const [result] = (await world.wire.call(DescribeConfigs, 4, { resources, includeSynonyms: true })).results;
  return { ...result, byName: Object.fromEntries(result.configs.map((config) => [config.name, config])) };
}

async function edit(resourceName, edits, { resourceType = TOPIC, validateOnly = false } = {}) {
  const configs = edits.map(([configOperation, name, value = null]) => ({ configOperation, name, value }));
  const resources = [{ resourceType, resourceName, configs }];
  const { responses } = await world.wire.call(IncrementalAlterConfigs, 1, { resources, validateOnly });
  return `${codesOf(responses)} ${responses[0].errorMessage ?? ''}`.trim();
}

test("a topic's settings come with their types, their sources and what they hide", async () => {
  await create('sources', { 'retention.ms': '9223372036854775807' });
  expect((await describeConfigs(TOPIC, 'sources')).byName).toMatchObject({
    'retention.ms': {
      value: '9223372036854775807',
      configSource: 1,
      configType: 5,
      readOnly: false,
      synonyms: [
        { name: 'retention.ms', value: '9223372036854775807', source: 1 },
        { name: 'log.retention.ms', value: '3600000', source: 4 },
        { name: 'log.retention.ms', value: '604800000', source: 5 },
      ],
    },
    'index.interval.bytes': { value: '4096', configSource: 4, configType: 3 },
    'cleanup.policy': { value: 'delete', configSource: 5, configType: 7 },
    'min.insync.replicas': { value: '1', configSource: 5 },
    'compression.type': { value: 'producer', configSource: 5, configType: 2 },
  });
  expect(Object.keys((await describeConfigs(TOPIC, 'sources', ['segment.ms', 'nothing'])).byName)).toEqual([
    'segment.ms',
  ]);
});

test("a broker's settings are read-only, and its store's URL is a secret", async () => {
  const { configs, byName } = await describeConfigs(BROKER, '1');
  expect(configs.filter(({ readOnly }) => !readOnly)).toEqual([]);
  expect(byName['metadata.url']).toMatchObject({
    value: null,
    isSensitive: true,
    synonyms: [{ value: null }],
  });
  expect(await describeConfigs(BROKER, '')).toMatchObject({ errorCode: 0, configs: [] });
  for (const name of ['1', '']) {
    const resourceType = BROKER;
    expect(await edit(name, [[SET, 'log.retention.ms', '1']], { resourceType })).toMatch(
      /^INVALID_REQUEST .* cannot be altered while it runs/,
    );
    expect(await edit(name, [[DELETE, 'leader.replication.throttled.rate']], { resourceType })).toBe('NONE');
  }
});

test('a resource that has no settings here is refused', async () => {
  const resources = [
    [TOPIC, 'missing'],
    [TOPIC, '__coordinator'],
    [TOPIC, 'bad name'],
    [BROKER, '2'],
    [8, '1'],
  ];
  expect(codesOf(await Promise.all(resources.map(([type, name]) => describeConfigs(type, name))))).toEqual([
    'UNKNOWN_TOPIC_OR_PARTITION',
    'UNKNOWN_TOPIC_OR_PARTITION',
    'INVALID_TOPIC_EXCEPTION',
    'INVALID_REQUEST',
    'INVALID_REQUEST',
  ]);
  expect(await edit('__coordinator', [[SET, 'cleanup.policy', 'delete']])).toMatch(/^UNKNOWN_TOPIC_OR/);
});

test('repeating a resource cannot make a reply of any size', async () => {
  const resources = Array(5000).fill({ resourceType: BROKER, resourceName: '1', configurationKeys: null });
  const { results } = await world.wire.call(DescribeConfigs, 1, { resources });
  expect([results.length, results.filter(({ configs }) => configs.length > 0).length]).toEqual([5000, 101]);
});

test('AlterConfigs replaces every override, or none', async () => {
  await create('replaced', { 'retention.ms': '1000', 'segment.ms': '2000' });
  const resource = { type: TOPIC, name: 'replaced' };
  const alter = (config, validateOnly = false) =>
    world.admin.alterConfigs({ validateOnly, resources: [{ ...resource, configEntries: entries(config) }] });
  await alter({ 'retention.bytes': '1' }, true);
  await expect(alter({ 'retention.bytes': '1', 'segment.ms': 'soon' })).rejects.toMatchObject({
    type: 'INVALID_CONFIG',
  });
  expect(await overridesOf('replaced')).toEqual({ 'retention.ms': '1000', 'segment.ms': '2000' });

  await alter({ 'segment.ms': '3000' });
  const { resources } = await world.admin.describeConfigs({ includeSynonyms: false, resources: [resource] });
  expect(resources[0].configEntries.filter(({ configSource }) => configSource === 1)).toMatchObject([
    { configName: 'segment.ms', configValue: '3000' },
  ]);
  const emptied = { resourceType: TOPIC, resourceName: 'replaced', configs: [] };
  await world.wire.call(AlterConfigs, 2, { resources: [emptied], validateOnly: false });
  expect(await overridesOf('replaced')).toEqual({});
});

test('incremental changes set, delete, append and subtract, and leave the rest', async () => {
  await create('edited', { 'retention.ms': '1000', 'segment.ms': '2000' });
  await edit('edited', [
    [SET, 'retention.bytes', '7'],
    [DELETE, 'segment.ms'],
    [APPEND, 'cleanup.policy', 'compact'],
  ]);
  const rest = { 'retention.ms': '1000', 'retention.bytes': '7' };
  expect(await overridesOf('edited')).toEqual({ ...rest, 'cleanup.policy': 'compact,delete' });
  expect(await edit('edited', [[SUBTRACT, 'cleanup.policy', 'delete']])).toBe('NONE');

  expect(await edit('edited', [[DELETE, 'retention.ms']], { validateOnly: true })).toBe('NONE');
  expect(await edit('edited', [[SUBTRACT, 'cleanup.policy', 'compact']])).toMatch(/^INVALID_CONFIG/);
  expect(await edit('edited', [[APPEND, 'retention.ms', '1']])).toMatch(/^INVALID_CONFIG .* not a list/);
  expect(await edit('edited', [[SET, 'retention.ms']])).toMatch(/^INVALID_REQUEST .* no value/);
  expect(await edit('edited', [[4, 'retention.ms', '1']])).toMatch(/^INVALID_REQUEST .* no operation 4/);
  expect(await edit('edited', Array(2).fill([DELETE, 'retention.ms']))).toMatch(
    /^INVALID_REQUEST .* more than once/,
  );
  expect(await overridesOf('edited')).toEqual({ ...rest, 'cleanup.policy': 'compact' });
});

test("Kafka's other settings are kept where harmless, and refused by name where they promise too much", async () => {
  const harmless = {
    'cleanup.policy': 'compact,delete',
    'retention.ms': '-1',
    'message.timestamp.type': 'CreateTime',
    'segment.index.bytes': '52428800',
    'compression.type': 'zstd',
    'leader.replication.throttled.replicas': '0:1,1:2',
    'flush.messages': '1',
  };
  await create('ported', harmless);
  expect(await overridesOf('ported')).toEqual(harmless);
  expect(await edit('ported', [[SET, 'flush.before.ack', 'false']])).toMatch(/flush.messages cannot be kept/);
  expect(await create('erased', { 'max.compaction.lag.ms': '86400000' })).toMatchObject({
    errorCode: 40,
    errorMessage: expect.stringMatching(
      /^max.compaction.lag.ms cannot be "86400000". Compaction has no deadline/,
    ),
  });
});
