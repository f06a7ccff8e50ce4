import { closeSync, existsSync, openSync, readFileSync, statSync, truncateSync, writeSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { dirname, relative } from 'node:path';
import { JOBS_TOPIC } from '../../../history/queue-workload.ts';
import { until } from '../../../support/time.ts';
import type { Broker } from '../cluster/cluster.ts';
import { filesOf } from '../cluster/inspect.ts';
import { type Fault, namesOf, type Strike, shuffled } from './fault.ts';

const REPAIR_MS = 90_000;
const SEGMENT = /\.log$/;
const JOURNAL = /^metadata\.journal$/;
const WAL = /\.wal$/;
const TARGETS = [SEGMENT, SEGMENT, SEGMENT, /index$/, /^(synced-point|log-snapshot)$/, JOURNAL, WAL];

/** As many brokers as leave each partition with fewer damaged copies than its minimum, and at least one. */
function pickVictims({ cluster, view, random }: Strike) {
  const victims: Broker[] = [];
  for (const broker of shuffled(cluster.brokers, random)) {
    const ids = [...victims, broker].map(({ id }) => id);
    const survives = ({ replicas, minInsyncReplicas }) =>
      replicas.filter((id: number) => ids.includes(id)).length < minInsyncReplicas;
    if (victims.length === 0 || view.partitions.every(survives)) victims.push(broker);
  }
  return victims;
}

/** A file that is not empty, and a place in it. */
function pickSpot({ view, random }: Strike, broker: Broker, target: RegExp, isRunning = false) {
  const folders = view.partitions
    // Retention may delete a segment of the jobs at any moment.
    .filter(({ topic }) => !(isRunning && topic === JOBS_TOPIC))
    .filter(({ replicas }) => replicas.includes(broker.id))
    .map(({ folder }) => folder);
  const find = (pattern: RegExp) =>
    (pattern === JOURNAL || pattern === WAL ? ['.'] : folders)
      .flatMap((folder) => filesOf(broker, folder, pattern))
      .filter((path) => statSync(path).size > 0);
  const path = random.pick(find(target)) ?? random.pick(find(SEGMENT));
  // The write-ahead log ends in zeros that nothing reads.
  const usedBytes = WAL.test(path) ? readFileSync(path).findLastIndex(Boolean) + 1 : statSync(path).size;
  const position = random.below(usedBytes);
  return { path, position, name: `byte ${position} of ${relative(dirname(broker.dataDir), path)}` };
}

/** Gives a function that tells whether the flipped bit is still there. */
function flipBit(path: string, position: number, bit: number) {
  const flipped = readFileSync(path)[position] ^ (1 << bit);
  const file = openSync(path, 'r+');
  writeSync(file, Buffer.of(flipped), 0, 1, position);
  closeSync(file);
  const { ino } = statSync(path);
  return () => existsSync(path) && statSync(path).ino === ino && readFileSync(path)[position] === flipped;
}

const onDisks = (
  name: string,
  harm: (strike: Strike, broker: Broker, victims: string[]) => Promise<void>,
): Fault => ({
  name,
  seconds: [1, 5],
  destroys: true,
  run(strike) {
    const victims = pickVictims(strike);
    const names = namesOf(victims);
    return strike.holding(names, () => Promise.all(victims.map((broker) => harm(strike, broker, names))));
  },
});

export const DISK_FAULTS: Fault[] = [
  onDisks('bit-flip', async (strike, broker, victims) => {
    const target = strike.random.pick(TARGETS);
    // The other files are read only at a start, and their damage must not linger into a later fault.
    const whileRunning = target === SEGMENT && strike.random.below(2) === 0;
    if (!whileRunning) await broker.stop('SIGKILL');
    const { path, position, name } = pickSpot(strike, broker, target, whileRunning);
    strike.begin(`flipped a bit in ${name}, with the broker ${whileRunning ? 'running' : 'killed'}`, victims);
    const remains = flipBit(path, position, strike.random.below(8));
    if (!whileRunning) broker.start();
    await strike.wait();
    if (!SEGMENT.test(path)) return;
    await until(() => {
      if (remains()) throw new Error(`Nothing found and repaired the flipped bit in ${name}.`);
    }, REPAIR_MS);
  }),
  onDisks('truncate', async (strike, broker, victims) => {
    await broker.stop('SIGKILL');
    const { path, position, name } = pickSpot(strike, broker, strike.random.pick(TARGETS));
    strike.begin(`killed ${broker.name} and cut off all from ${name}`, victims);
    truncateSync(path, position);
    await strike.wait();
    broker.start();
  }),
  onDisks('wipe-disk', async (strike, broker, victims) => {
    strike.begin(`killed ${broker.name} and wiped its disk`, victims);
    await broker.stop('SIGKILL');
    await rm(broker.dataDir, { recursive: true });
    await strike.wait();
    broker.start();
  }),
];
