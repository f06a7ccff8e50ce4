import { randomBytes } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { cached } from '../../interop/peers/cache.ts';
import { sum } from '../report.ts';
import type { Transfer } from '../rounds.ts';
import type { Client } from './client.ts';
import type { Topic } from './topic.ts';

const TOOLS = 'org.apache.kafka.tools';
const SHARE_REPORTING_INTERVAL_MS = 20;
/** The share tool takes its --timeout as a limit on the whole run. */
const SHARE_TIMEOUT_MS = 120_000;
/** A group's stored start offsets may lag behind its last acknowledgements. */
const MIN_SETTLED_SHARE = 0.9;

export const RECORD_SIZES = [100, 1000];
export const sizeOf = (bytes: number) => (bytes < 1000 ? `${bytes} B` : `${bytes / 1000} KB`);

/** With `--record-size` the tool draws every byte of every record anew, on the cores that the servers need. */
async function payloadFile(recordBytes: number) {
  const line = () => randomBytes(recordBytes).toString('base64').slice(0, recordBytes);
  const dir = await cached('bench-payloads', recordBytes, (partial) =>
    writeFile(join(partial, 'records'), Array.from({ length: 1000 }, line).join('\n')),
  );
  return join(dir, 'records');
}

/** `kafka-producer-perf-test`, as fast as it goes. */
export async function producerPerformance(
  client: Client,
  topic: Topic,
  { records, recordBytes, settings }: { records: number; recordBytes: number; settings: string[] },
): Promise<Transfer> {
  const printed = await client.run(
    `${TOOLS}.ProducerPerformance`,
    ...['--bootstrap-server', topic.side.bootstrap, '--topic', topic.name, '--throughput', -1],
    ...['--num-records', records, '--payload-file', await payloadFile(recordBytes)],
    ...['--command-property', ...settings],
  );
  const total = /^(\d+) records sent, ([\d.]+) records\/sec.* 99th/.exec(printed.at(-1));
  if (Number(total?.[1]) !== records) throw new Error(`The producer fell short:\n${printed.join('\n')}`);
  return { records, seconds: records / Number(total[2]) };
}

/** `kafka-consumer-perf-test`, from the start in a new group. The time to join is left out. */
export async function consumerPerformance(client: Client, topic: Topic, records: number): Promise<Transfer> {
  const printed = await client.run(
    `${TOOLS}.ConsumerPerformance`,
    ...['--bootstrap-server', topic.side.bootstrap, '--topic', topic.name, '--num-records', records],
    ...['--group', `bench-${randomBytes(8).toString('hex')}`],
  );
  const [names, values] = [printed[0], printed.at(-1)].map((line) => line.split(', '));
  const column = (name: string) => Number(values[names.indexOf(name)]);
  if (column('data.consumed.in.nMsg') !== records)
    throw new Error(`The consumer did not read ${records} records:\n${printed.join('\n')}`);
  return { records, seconds: column('fetch.time.ms') / 1000 };
}

/**
 * `kafka-share-consumer-perf-test`, from the start in a new group. The tool's own total includes the time to join,
 * which is seconds in Kafka. So the time runs from its first report of progress, which follows a record, to its last.
 */
export async function shareConsumerPerformance(
  client: Client,
  topic: Topic,
  records: number,
): Promise<Transfer> {
  const { bootstrap } = topic.side;
  const group = `bench-${randomBytes(8).toString('hex')}`;
  await client.run('ShareGroups', 'create', bootstrap, group);
  const printed = await client.run(
    `${TOOLS}.ShareConsumerPerformance`,
    ...['--bootstrap-server', bootstrap, '--topic', topic.name, '--num-records', records, '--group', group],
    ...['--timeout', SHARE_TIMEOUT_MS, '--show-detailed-stats'],
    ...['--reporting-interval', SHARE_REPORTING_INTERVAL_MS],
  );
  const [settled] = await client.run('ShareGroups', 'delete', bootstrap, group);
  if (!(Number(settled) >= records * MIN_SETTLED_SHARE))
    throw new Error(`The group settled ${settled} of ${records} records:\n${printed.slice(-5).join('\n')}`);

  const [first, ...later] = printed.flatMap((line) => {
    const progress = /, (\d+), (\d+) for share consumer/.exec(line);
    return progress ? [{ consumed: Number(progress[1]), intervalMs: Number(progress[2]) }] : [];
  });
  if (later.length === 0) throw new Error('The run was too short to time. Raise --seconds.');
  return {
    records: later.at(-1).consumed - first.consumed,
    seconds: sum(later.map(({ intervalMs }) => intervalMs)) / 1000,
  };
}
