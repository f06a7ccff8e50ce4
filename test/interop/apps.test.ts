import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { type Cluster, startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, onTestFailed, onTestFinished, test } from 'vitest';
import { checkTransfers, TransferHistory } from '../history/transfers.ts';
import { api, readPartition } from '../support/api.ts';
import { freePort, launch, temporaryDirectory } from '../support/commands.ts';
import { until } from '../support/time.ts';
import { startTeller } from './apps/teller.ts';
import { compileJava, mavenClasspath, QUICK_JVM, QUIET_LOGGING, SLF4J } from './peers/java.ts';
import { KAFKA_VERSION, kafkaClasspath, runKafkaTool } from './peers/kafka.ts';

let cluster: Cluster;
const classpaths = { streams: '', connect: '' };
const source = (name: string) => join(import.meta.dirname, 'apps', `${name}.java`);

beforeAll(async () => {
  const streams = await mavenClasspath('streams', [
    `org.apache.kafka:kafka-streams:${KAFKA_VERSION}`,
    ...SLF4J,
  ]);
  classpaths.streams = await compileJava('WordCount', [source('WordCount')], streams);
  const connectors = ['LineSource', 'LineSink'].map(source);
  classpaths.connect = await compileJava('connectors', connectors, await kafkaClasspath());
  cluster = await startCluster({ config: { 'auto.leader.rebalance.enable': false } });
});
afterAll(() => cluster?.stop());

/** Allows for a JVM's start and a rebalance. */
const soon = <T>(check: () => T | Promise<T>) => until(check, 120_000, 250);
const numbers = (from: number, to: number) => Array.from({ length: to - from }, (_, n) => from + n);

function java(classpath: string, args: string[], dir: string) {
  // RocksDB unpacks its library into the temporary folder, and a killed JVM leaves it there.
  const jvm = launch('java', [
    ...QUICK_JVM,
    QUIET_LOGGING,
    `-Djava.io.tmpdir=${dir}`,
    '-cp',
    classpath,
    ...args,
  ]);
  onTestFailed(() => console.error(jvm.output.stderr.slice(-6000)));
  return jvm;
}

async function readAll(topic: string, url = cluster.url) {
  const { partitions } = await api(url, `/topics/${topic}`);
  return (await Promise.all(partitions.map(({ partition }) => readPartition(url, topic, partition)))).flat();
}

/** The leader of the topic's first partition, and another broker's URL. The leader is back after the test. */
async function chooseVictim(topic: string) {
  const victim: number = (await api(cluster.url, `/topics/${topic}`)).partitions[0].leader;
  onTestFinished(() => cluster.restart(victim));
  return { victim, url: cluster.urls.find((each) => each !== cluster.urlOf(victim)) };
}

test('Kafka Streams counts each word exactly once through the death of a broker', async () => {
  for (const name of ['lines', 'counts']) await api(cluster.url, '/topics', { name, partitions: 3 });
  const dir = temporaryDirectory();
  const settings = [
    'application.id=word-count',
    `bootstrap.servers=${cluster.bootstrap}`,
    'processing.guarantee=exactly_once_v2',
    `state.dir=${dir}`,
    // With no cache, every step of a count is written, so one that is repeated or left out shows.
    'statestore.cache.max.bytes=0',
  ];
  java(classpaths.streams, ['WordCount', ...settings], dir);

  const { victim, url } = await chooseVictim('counts');
  const expected: Record<string, number[]> = {};
  let lineCount = 0;
  function writeLines(count: number) {
    const records = numbers(lineCount, lineCount + count).map((n) => {
      const words = [3, 7, 11, 31].map((modulus) => `word-${n % modulus}`);
      for (const word of words) expected[word] = numbers(1, (expected[word]?.length ?? 0) + 2);
      return { key: `${n}`, value: words.join(' '), valueFormat: 'text' };
    });
    lineCount += count;
    return api(url, '/topics/lines/records', { records });
  }
  async function counts() {
    const steps: typeof expected = {};
    for (const { key, value } of await readAll('counts', url)) steps[key] = [...(steps[key] ?? []), value];
    return steps;
  }

  await writeLines(300);
  await soon(async () => expect(await counts()).toEqual(expected));
  await until(
    async () => {
      await writeLines(20);
      const { partitions } = await api(url, '/topics/counts');
      expect(partitions[0].lastStableOffset, 'an open transaction').toBeLessThan(partitions[0].highWatermark);
    },
    60_000,
    20,
  );
  await cluster.kill(victim);
  await writeLines(1000);
  await soon(async () => expect(await counts()).toEqual(expected));
  const { config } = await api(url, '/topics/word-count-KSTREAM-AGGREGATE-STATE-STORE-0000000003-changelog');
  expect(JSON.stringify(config['cleanup.policy'])).toContain('compact');
});

test('Kafka Connect moves each line once, and resumes after its worker is killed', async () => {
  await api(cluster.url, '/topics', { name: 'moved', partitions: 1 });
  const dir = temporaryDirectory();
  const [input, output, properties] = ['in', 'out', 'worker.properties'].map((name) => join(dir, name));
  const rest = `http://127.0.0.1:${await freePort()}`;
  const settings = [
    `bootstrap.servers=${cluster.bootstrap}`,
    `listeners=${rest}`,
    'group.id=connect',
    ...['config', 'offset', 'status'].map((kind) => `${kind}.storage.topic=connect-${kind}`),
    ...['offset', 'status'].map((kind) => `${kind}.storage.partitions=2`),
    ...['key', 'value'].map((part) => `${part}.converter=org.apache.kafka.connect.storage.StringConverter`),
    'exactly.once.source.support=enabled',
    'plugin.discovery=only_scan',
    'offset.flush.interval.ms=500',
    'scheduled.rebalance.max.delay.ms=0',
    // A new worker first reads its offsets topic to the end, which its predecessor's open transaction holds up.
    'producer.transaction.timeout.ms=10000',
    'consumer.isolation.level=read_committed',
    'consumer.session.timeout.ms=6000',
  ];
  writeFileSync(properties, settings.join('\n'));
  const startWorker = () =>
    java(classpaths.connect, ['org.apache.kafka.connect.cli.ConnectDistributed', properties], dir);
  const configure = (name: string, config: object) =>
    soon(async () => {
      const headers = { 'content-type': 'application/json' };
      const reply = await fetch(`${rest}/connectors/${name}/config`, {
        method: 'PUT',
        headers,
        body: JSON.stringify(config),
      });
      expect(reply.ok, await reply.text()).toBe(true);
    });
  const textOf = (from: number, to: number) =>
    numbers(from, to)
      .map((n) => `${n}\n`)
      .join('');
  const sunk = () => readFileSync(output, 'utf8').trim().split('\n').map(Number);

  const worker = startWorker();
  writeFileSync(input, textOf(0, 100));
  await configure('source', {
    'connector.class': 'LineSource',
    file: input,
    topic: 'moved',
    'exactly.once.support': 'required',
  });
  await configure('sink', { 'connector.class': 'LineSink', file: output, topics: 'moved' });
  await soon(async () => {
    expect(sunk()).toEqual(numbers(0, 100));
    const [{ offset }] = (await api(cluster.url, '/groups/connect-sink')).offsets;
    expect(offset).toBeGreaterThan((await readAll('moved')).at(-1).offset);
  });

  appendFileSync(input, textOf(100, 800));
  await soon(() => expect(sunk().length).toBeGreaterThan(100));
  worker.signalGroup('SIGKILL');
  await worker.ended;
  appendFileSync(input, textOf(800, 900));
  startWorker();
  // A sink gets again what it had not committed, and no more.
  await soon(() => expect([...new Set(sunk())]).toEqual(numbers(0, 900)));
  expect(sunk().filter((n) => n < 100)).toEqual(numbers(0, 100));
  expect((await readAll('moved')).map(({ value }) => value)).toEqual(numbers(0, 900));
});

/** What Kafka's own consumer and dump tool make of a topic's markers. */
async function readWithJava(topic: string, count: number, brokerId: number) {
  const consume = `--topic ${topic} --from-beginning --isolation-level read_committed --max-messages ${count}`;
  const segment = join(cluster.logDirOf(brokerId), `${topic}-0`, `${'0'.repeat(20)}.log`);
  const [consumed, dumped] = await Promise.all([
    runKafkaTool('kafka-console-consumer', ['--bootstrap-server', cluster.bootstrap, ...consume.split(' ')]),
    runKafkaTool('kafka-dump-log', ['--deep-iteration', '--files', segment]),
  ]);
  return {
    values: consumed.stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line)),
    markers: new Set(dumped.stdout.match(/(?<=endTxnMarker: )\w+/g)),
  };
}

test.for([
  { by: 'its id', holdBefore: 'commit', successorId: 'zombie', error: 'ProducerFencedException' },
  { by: 'its partitions', holdBefore: 'offsets', successorId: 'other', error: 'CommitFailedException' },
] as const)(
  'Java transfers add up through the death of a leader, and a zombie is fenced by the loss of $by',
  async ({ holdBefore, successorId, error }) => {
    const [input, ledger, group] = ['transfers', 'ledger', 'tellers'].map((name) => `${name}-${holdBefore}`);
    const history = new TransferHistory();
    const start = (id: string, rest = {}) =>
      startTeller(
        { input, ledger, group, history },
        { bootstrap: cluster.bootstrap, transactionalId: `${group}-${id}`, ...rest },
      );
    for (const name of [input, ledger]) await api(cluster.url, '/topics', { name, partitions: 2 });
    const { victim, url } = await chooseVictim(ledger);
    const transfers = numbers(0, 600).map((n) => ({
      id: `t${n}`,
      from: `a${n % 3}`,
      to: `a${n % 7}`,
      amount: n + 1,
    }));
    const order = (values: typeof transfers) =>
      api(url, `/topics/${input}/records`, { records: values.map((value) => ({ key: value.id, value })) });
    const readLedger = async () => (await readAll(ledger, url)).map(({ value }) => value);

    await order(transfers.slice(0, 500));
    await using zombie = await start('zombie', { holdBefore });
    await soon(() => expect(zombie.holding, zombie.log).toBeDefined());
    await using successor = await start(successorId, { onFailure: () => successor.resume() });
    await until(
      () => expect([...history.outcomes.values()], successor.log).toContain('committed'),
      120_000,
      10,
    );
    await cluster.kill(victim);
    await order(transfers.slice(500));
    await soon(async () => {
      history.seen.push(...(await readLedger()));
      const { offsets } = await api(url, `/groups/${group}`);
      const handled = offsets.reduce((sum, { offset }) => sum + offset, 0);
      expect(handled, successor.log).toBe(transfers.length);
    });
    zombie.resume();
    await soon(() => expect(zombie.failures, zombie.log).toHaveLength(1));
    expect(zombie.failures).toEqual([error]);
    history.outcomes.set(zombie.holding, 'aborted');

    // A worker that starts again aborts what it left open.
    if (holdBefore === 'offsets') zombie.resume();
    await soon(async () => {
      for (const { lastStableOffset, highWatermark } of (await api(url, `/topics/${ledger}`)).partitions)
        expect(lastStableOffset).toBe(highWatermark);
    });
    const entries = await readLedger();
    expect(checkTransfers(history, transfers, entries)).toEqual([]);
    const raw = await api(url, `/topics/${ledger}/partitions/0/records?offset=0&isolation=read_uncommitted`);
    expect(raw.records[0].value.attempt).toBe(zombie.holding);

    const [{ leader }] = (await api(url, `/topics/${ledger}`)).partitions;
    const { values, markers } = await readWithJava(ledger, entries.length, leader);
    expect(checkTransfers(history, transfers, values)).toEqual([]);
    expect(markers).toEqual(new Set(['ABORT', 'COMMIT']));
  },
);
