import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { CODECS } from '@highwater/protocol';
import { Fetch } from '@highwater/protocol/kafka';
import { COMMAND_PATH } from '@highwater/supervisor';
import { startCluster } from '@highwater/testing';
import { beforeAll, describe, expect, test } from 'vitest';
import { eventually, succeed } from '../support/commands.ts';
import { batch, compressed } from './differential/batches.ts';
import { fetchRequest } from './differential/cases/fetch.ts';
import { Peer } from './differential/peer.ts';
import { runKafkaTool } from './peers/kafka.ts';
import { startKafka } from './peers/kafka-cluster.ts';

const BATCHES = 100;
const RECORDS_PER_BATCH = 4;
const config = { 'log.cleaner.backoff.ms': 200 };

/** Fills a plain and a compacted partition, each with several segments and every codec. */
async function fill(bootstrap: string) {
  using peer = new Peer(bootstrap, 'files');
  // Kafka's least segment size. Padding of a tenth of it rolls segments.
  const small = { 'segment.bytes': String(2 ** 20), 'index.interval.bytes': '256' };
  const batches = Array.from({ length: BATCHES }, (_, n) => {
    const codec = CODECS[n % CODECS.length];
    const records = [
      { key: 'overwritten', value: codec === 'none' ? 'x'.repeat(2 ** 17) : 'x' },
      { key: `kept-${n}`, value: `value-${n}` },
      { key: `deleted-${n}` },
      { key: `deleted-${n}`, value: null },
    ].map((record, index) => ({ ...record, at: n * 10 + ((index * 3) % 4) }));
    return compressed(
      batch(records, { producerId: 7, producerEpoch: 0, baseSequence: n * RECORDS_PER_BATCH }),
      codec,
    );
  });
  const plain = await peer.topic('plain', small, 1);
  const compacted = await peer.topic(
    'compacted',
    { ...small, 'cleanup.policy': 'compact', 'min.cleanable.dirty.ratio': '0' },
    1,
  );
  for (const { name } of [plain, compacted]) await peer.write(name, batches);
  await eventually(async () => {
    const { responses } = await peer.call(Fetch, fetchRequest(compacted, [{ partitionMaxBytes: 1 }]));
    expect(responses[0].partitions[0].records.length).toBeLessThan(200);
  });
}

/** The fields that both tools print for each batch, record and index entry, under the name of their file. */
function entriesOf(dump: string) {
  const fields =
    /\b(baseOffset|lastOffset|count|producerId|lastSequence|position|CreateTime|size|compresscodec|crc|isvalid|offset|timestamp|sequence|key|payload): (\S{1,40})/g;
  return Object.fromEntries(
    dump
      .split(/^Dumping /m)
      .slice(1)
      .map((part) => {
        const [path, ...lines] = part.split('\n');
        const entries = lines.filter((line) => /^(baseOffset|\| offset|offset|timestamp):/.test(line));
        return [
          basename(path),
          entries.map((line) =>
            Object.fromEntries(
              [...line.matchAll(fields)].map(([, name, value]) => [name, value.toLowerCase()]),
            ),
          ),
        ];
      }),
  );
}

/** DumpLogSegments reports bad indexes here. It also notes each step forwards by more than one offset, in any log. */
function faultsIn(stderr: string) {
  return stderr.split('\n').filter((line) => {
    const [, from, to] = /^ +(-?\d+) is followed by (\d+)$/.exec(line) ?? [];
    return line !== '' && !line.startsWith('Non-consecutive offsets in') && !(Number(to) > Number(from));
  });
}

describe.each([
  ['Highwater', () => startCluster({ brokers: 1, config })],
  ['Kafka', () => startKafka({ config })],
])("%s's files", (_, start) => {
  let logDir: string;
  beforeAll(async () => {
    const cluster = await start();
    try {
      await fill(cluster.bootstrap);
      await cluster.kill(1, 'SIGTERM');
    } catch (error) {
      await cluster.stop();
      throw error;
    }
    logDir = cluster.logDirOf(1);
    return () => cluster.stop();
  });

  test.each(['plain', 'compacted'])(
    'of a %s topic are valid, and read alike by both dump tools',
    async (kind) => {
      const dir = join(logDir, `files-${kind}-0`);
      const names = readdirSync(dir).filter((name) => /\.(log|index|timeindex)$/.test(name));
      const flags = ['--print-data-log', '--files', names.map((name) => join(dir, name)).join()];
      const theirs = await runKafkaTool('kafka-dump-log', flags);
      expect(faultsIn(theirs.stderr)).toEqual([]);
      expect(theirs.stdout).not.toMatch(/invalid bytes|isvalid: false/);
      const ours = await succeed(process.execPath, [COMMAND_PATH, 'dump-log', ...flags]);
      expect(ours).not.toMatch(/invalid bytes|out of order/);

      const files = entriesOf(theirs.stdout);
      expect(entriesOf(ours)).toEqual(files);
      const entriesIn = (extension: string) =>
        names.filter((name) => name.endsWith(extension)).flatMap((name) => files[name]);
      const keys = entriesIn('.log').flatMap(({ key }) => key ?? []);
      expect(keys.filter((key) => key.startsWith('kept-'))).toHaveLength(BATCHES);
      expect(keys.length < BATCHES * RECORDS_PER_BATCH).toBe(kind === 'compacted');
      expect(new Set(entriesIn('.log').flatMap(({ compresscodec }) => compresscodec ?? []))).toEqual(
        new Set(CODECS),
      );
      for (const extension of ['.index', '.timeindex'])
        expect(entriesIn(extension).length).toBeGreaterThan(10);
      expect(names.length).toBeGreaterThan(3);
    },
  );
});
