import { expect, test } from 'vitest';
import { parseConfig } from '../src/load-config.ts';

const load = (key: string, value: string) =>
  parseConfig('coordinator', { 'metadata.url': 'file:unused', [key]: value });
const NEVER = '9223372036854775807';

test.each([
  ['log.cleaner.enable', 'false', 'true'],
  ['log.cleaner.threads', '0', '10'],
  ['log.cleaner.max.compaction.lag.ms', '86400000', NEVER],
  ['log.message.timestamp.before.max.ms', '3600000', NEVER],
  ['log.message.timestamp.difference.max.ms', '3600000', NEVER],
  ['compression.type', 'uncompressed', 'zstd'],
  ['offsets.topic.replication.factor', '5', '1'],
  ['transaction.state.log.replication.factor', '5', '3'],
  ['transaction.state.log.min.isr', '3', '2'],
])('%s=%s is refused by name, since it would not be kept, and %s is not', (key, unkept, harmless) => {
  expect(() => load(key, unkept)).toThrow(key);
  expect(load(key, harmless).warnings).toEqual([expect.stringContaining('has no effect')]);
});
