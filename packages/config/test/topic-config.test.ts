import { expect, test } from 'vitest';
import { checkTopicConfig, parseConfig, resolveTopicConfig } from '../src/index.ts';

test('settings are stored in one spelling', () => {
  const checked = checkTopicConfig({
    ' Flush.Before.Ack': 'FALSE ',
    'retention.ms': '+010',
    'cleanup.policy': 'Delete',
  });
  expect(checked).toEqual({ 'flush.before.ack': 'false', 'retention.ms': '10', 'cleanup.policy': 'delete' });
  expect(checkTopicConfig(checked)).toEqual(checked);
});

test.each([
  [{ 'retention.ms': '-2' }, 'retention.ms cannot be "-2". Allowed: a whole number, -1 or more.'],
  [{ 'min.insync.replicas': '' }, 'min.insync.replicas cannot be ""'],
  [{ 'cleanup.policy': 'compress' }, 'Allowed: delete, compact, or compact,delete.'],
  [{ 'retention.m': '1' }, 'Did you mean retention.ms?'],
  [{ 'log.segment.bytes': '1024' }, 'Did you mean segment.bytes?'],
  [JSON.parse('{"__proto__":"1"}'), '"__proto__" is not a topic setting. Allowed: cleanup.policy, '],
  [{ 'segment.ms': '1', 'SEGMENT.MS': '2' }, 'segment.ms is given twice'],
])('%o is refused', (values, message) => {
  expect(() => checkTopicConfig(values)).toThrow(
    expect.objectContaining({ code: 'INVALID_CONFIG', message: expect.stringContaining(message) }),
  );
});

test("a topic's own settings beat the broker's", () => {
  const values = {
    'broker.id': '1',
    'metadata.url': 'file:meta',
    'log.roll.hours': '1',
    'log.retention.bytes': '9',
  };
  const overrides = { 'retention.bytes': '0', 'flush.before.ack': 'false' };
  expect(resolveTopicConfig(overrides, parseConfig('broker', values).config)).toEqual({
    'cleanup.policy': 'delete',
    'delete.retention.ms': 86_400_000,
    'min.cleanable.dirty.ratio': 0.5,
    'min.compaction.lag.ms': 0,
    'flush.before.ack': false,
    'index.interval.bytes': 4096,
    'max.message.bytes': 1_048_588,
    'message.timestamp.after.max.ms': 3_600_000,
    'message.timestamp.type': 'CreateTime',
    'min.insync.replicas': null,
    'retention.bytes': 0,
    'retention.ms': 604_800_000,
    'retention.wait.for.queues': true,
    'segment.bytes': 1_073_741_824,
    'segment.ms': 3_600_000,
    'unclean.leader.election.enable': false,
  });
});

test("Kafka's limits on unsynced records turn on syncing, whatever the broker's default", () => {
  const values = { 'broker.id': '1', 'metadata.url': 'file:meta', 'flush.before.ack': 'false' };
  const flushes = (overrides) =>
    resolveTopicConfig(checkTopicConfig(overrides), parseConfig('broker', values).config)['flush.before.ack'];
  expect([{}, { 'flush.ms': '9223372036854775807' }, { 'flush.ms': '0' }].map(flushes)).toEqual([
    false,
    false,
    true,
  ]);
});
