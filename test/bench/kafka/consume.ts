import { execFileSync } from 'node:child_process';
import { READ_SHARE_OF_A_RUN, repeatPasses, type Transfer } from '../rounds.ts';
import type { Arena } from './arena.ts';
import type { Client } from './client.ts';
import { type Comparison, ratesOf } from './comparison.ts';
import { DEFAULTS } from './sides.ts';
import {
  consumerPerformance,
  producerPerformance,
  RECORD_SIZES,
  shareConsumerPerformance,
  sizeOf,
} from './tools.ts';
import { createTopic, type Topic } from './topic.ts';

/** For each second of a run, by record size. A run reads its topic as often as it takes. */
const STORED_RECORDS = { 100: 1_000_000, 1000: 200_000 };
/** Keeps the replicas of both sides to about 2.5 GB, which the page cache has to hold. */
const MAX_STORED_SECONDS = 2;

interface Reader {
  purpose: string;
  measure(size: string): string;
  /** Of --warm-up, for each size of record. */
  warmUpShare: number;
  /** One pass over a topic that holds `records`. */
  pass(client: Client, topic: Topic, records: number): Promise<Transfer>;
}

const CONSUMER: Reader = {
  purpose: 'consume',
  measure: (size) => `Consume ${size} from the start`,
  warmUpShare: 1 / 6,
  pass: consumerPerformance,
};

const SHARE_CONSUMER: Reader = {
  purpose: 'share',
  measure: (size) => `Consume and accept ${size} in a share group`,
  warmUpShare: 1 / 2,
  // Near the end of a topic some partitions have run dry, and their fetches wait.
  pass: (client, topic, records) => shareConsumerPerformance(client, topic, Math.floor(records * 0.8)),
};

async function compare(arena: Arena, reader: Reader, recordBytes: number): Promise<Comparison> {
  const { client, options } = arena;
  const settings = arena.producerSettings(DEFAULTS);
  const seconds = options.seconds * READ_SHARE_OF_A_RUN;
  const records = Math.ceil(STORED_RECORDS[recordBytes] * Math.min(seconds, MAX_STORED_SECONDS));
  const topics: Topic[] = [];
  for (const side of await arena.sides()) {
    const topic = await createTopic(client, side, DEFAULTS);
    await producerPerformance(client, topic, { records, recordBytes, settings });
    await topic.expectReplicated(records);
    topics.push(topic);
  }
  // The kernel would otherwise write Kafka's logs out during the runs.
  execFileSync('sync');

  const read = (topic: Topic, purpose = reader.purpose) =>
    arena.measure(`${purpose}: ${topic.side.name}, ${sizeOf(recordBytes)}`, topic.side, recordBytes, () =>
      repeatPasses(seconds, () => reader.pass(client, topic, records + DEFAULTS.partitions)),
    );
  await arena.warmUp(reader.warmUpShare, (side) =>
    read(
      topics.find((topic) => topic.side === side),
      'warm-up',
    ),
  );
  const runs = await arena.alternate(topics, read);
  for (const topic of topics) await topic[Symbol.asyncDispose]();
  return {
    measure: reader.measure(sizeOf(recordBytes)),
    target: { atLeast: 1 },
    ...ratesOf(runs),
  };
}

/** One consumer of all partitions, whose logs are in the page cache. */
async function bothSizes(arena: Arena, reader: Reader): Promise<Comparison[]> {
  const rows = [];
  for (const recordBytes of RECORD_SIZES) rows.push(await compare(arena, reader, recordBytes));
  return rows;
}

export const consume = (arena: Arena) => bothSizes(arena, CONSUMER);
export const share = (arena: Arena) => bothSizes(arena, SHARE_CONSUMER);
