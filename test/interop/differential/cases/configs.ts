import { AlterConfigs, DescribeConfigs, IncrementalAlterConfigs } from '@highwater/protocol/kafka';
import { expect } from 'vitest';
import { eventually } from '../../../support/commands.ts';
import type { Peer } from '../peer.ts';
import type { Script } from '../script.ts';
import { configsOf } from './topics.ts';

const [TOPIC, BROKER] = [2, 4];
const [SET, DELETE, APPEND, SUBTRACT] = [0, 1, 2, 3];
const TOPIC_SOURCE = 1;

const describing = (resourceName: string, configurationKeys: string[] | null, resourceType = TOPIC) => ({
  resources: [{ resourceType, resourceName, configurationKeys }],
});

/** Both brokers must come to hold just these overrides. */
function expectOverrides(peer: Peer, topic: string, expected: object) {
  return eventually(async () => {
    const { configs } = (await peer.call(DescribeConfigs, describing(topic, null))).results[0];
    const overrides = configs.filter(({ configSource }) => configSource === TOPIC_SOURCE);
    expect(Object.fromEntries(overrides.map(({ name, value }) => [name, value]))).toEqual(expected);
  }, 10_000);
}

/** What both ways to alter configs refuse, or only check. */
async function alterInVain(peer: Peer, api, version: number, topic: string) {
  const resource = (config: object, rest = {}) => ({
    resourceType: TOPIC,
    resourceName: topic,
    configs: configsOf(config).map((each) => ({ ...each, configOperation: SET })),
    ...rest,
  });
  const good = resource({ 'retention.ms': '1' });
  const requests = {
    'unknown key': [resource({ 'retention.ms': '1', 'no.such.key': '1' })],
    'bad value': [resource({ 'cleanup.policy': 'never' })],
    'null value': [resource({ 'retention.ms': null })],
    'a key twice': [{ ...good, configs: [...good.configs, ...good.configs] }],
    'no such topic': [{ ...good, resourceName: `${topic}-missing` }],
    'unknown resource type': [{ ...good, resourceType: 99 }],
    'a broker setting that is fixed': [
      resource({ 'log.dirs': '/other' }, { resourceType: BROKER, resourceName: '1' }),
    ],
  };
  for (const [label, resources] of Object.entries(requests))
    await peer.ask(label, api, version, { resources, validateOnly: false });
  await peer.ask('only checked', api, version, { resources: [good], validateOnly: true });
  const dynamic = resource({ 'log.retention.ms': '1' }, { resourceType: BROKER, resourceName: '1' });
  await peer.ask('a broker setting', api, version, { resources: [dynamic], validateOnly: true });
}

export const CONFIGS: Script[] = [
  {
    api: DescribeConfigs,
    title: 'gives each value with its source',
    async run(peer, version) {
      const { name } = await peer.topic('log', { 'retention.ms': '12345678', 'cleanup.policy': 'compact' });
      const ask = (label, request, rest = {}) =>
        peer.ask(label, DescribeConfigs, version, { ...request, ...rest });
      const keys = [
        'retention.ms',
        'cleanup.policy',
        'min.insync.replicas',
        'max.message.bytes',
        'message.timestamp.type',
        'no.such.key',
      ];
      await ask('every key', describing(name, null));
      await ask('some keys', describing(name, keys));
      await ask('synonyms', describing(name, ['cleanup.policy', 'max.message.bytes']), {
        includeSynonyms: true,
      });
      await ask('no such topic', describing(`${name}-missing`, null));
      await ask('bad name', describing('bad name', null));
      await ask('broker', describing('1', ['num.partitions', 'node.id', 'message.max.bytes'], BROKER));
      await ask('broker defaults', describing('', ['num.partitions'], BROKER));
      for (const id of ['7', 'seven']) await ask(`broker ${id}`, describing(id, null, BROKER));
      await ask('unknown resource type', describing(name, null, 99));
    },
  },
  {
    api: AlterConfigs,
    title: 'replaces every override',
    async run(peer, version) {
      const { name } = await peer.topic('log', { 'retention.bytes': '999999' });
      const config = { 'segment.ms': '12345678', 'cleanup.policy': 'compact' };
      const resources = [{ resourceType: TOPIC, resourceName: name, configs: configsOf(config) }];
      await peer.ask('replace', AlterConfigs, version, { resources, validateOnly: false });
      await alterInVain(peer, AlterConfigs, version, name);
      await expectOverrides(peer, name, config);
    },
  },
  {
    api: IncrementalAlterConfigs,
    title: 'sets, deletes, appends and subtracts',
    async run(peer, version) {
      const { name } = await peer.topic('log', { 'retention.bytes': '999999' });
      const ask = (label, ...changes) => {
        const configs = changes.map(([configOperation, name, value = null]) => ({
          configOperation,
          name,
          value,
        }));
        const resources = [{ resourceType: TOPIC, resourceName: name, configs }];
        return peer.ask(label, IncrementalAlterConfigs, version, { resources, validateOnly: false });
      };
      await ask('set and append', [SET, 'segment.ms', '12345678'], [APPEND, 'cleanup.policy', 'compact']);
      await expectOverrides(peer, name, {
        'retention.bytes': '999999',
        'segment.ms': '12345678',
        'cleanup.policy': expect.stringContaining('compact'),
      });
      await peer.ask('appended', DescribeConfigs, 4, describing(name, ['cleanup.policy']));
      await ask('delete and subtract', [DELETE, 'retention.bytes'], [SUBTRACT, 'cleanup.policy', 'delete']);
      await ask(
        'delete throttles',
        [DELETE, 'leader.replication.throttled.replicas'],
        [DELETE, 'follower.replication.throttled.replicas'],
      );
      await ask('append to a number', [APPEND, 'retention.ms', '1']);
      await ask('unknown operation', [9, 'retention.ms', '1']);
      await alterInVain(peer, IncrementalAlterConfigs, version, name);
      await expectOverrides(peer, name, { 'segment.ms': '12345678', 'cleanup.policy': 'compact' });
    },
  },
];
