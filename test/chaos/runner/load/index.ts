import { setMaxListeners } from 'node:events';
import { History } from '../../../history/history.ts';
import { seededRandom } from '../../../simulation/world/random.ts';
import type { Options } from '../options.ts';
import { httpGroup, plainReaders } from './http-readers.ts';
import { clientWriter, keyedWriter, plainWriters } from './http-writers.ts';
import { kafkaGroup, kafkaWriter } from './kafkajs.ts';
import { Meter } from './meter.ts';
import type { Load, Workload } from './workload.ts';

const WORKLOADS: Workload[] = [
  plainWriters,
  keyedWriter,
  clientWriter,
  kafkaWriter,
  plainReaders,
  httpGroup,
  kafkaGroup,
];

const WRITERS = WORKLOADS.filter(({ writeWeight }) => writeWeight);
const READERS = WORKLOADS.filter(({ writeWeight }) => !writeWeight);

export type RunningLoad = ReturnType<typeof startLoad>;

export function startLoad(
  target: Pick<Load, 'brokers' | 'topic' | 'partitions'>,
  { seed, rate, acks }: Options,
  fail: (message: string) => void,
) {
  const history = new History();
  const meter = new Meter();
  const totalWeight = WRITERS.reduce((sum, { writeWeight }) => sum + writeWeight, 0);

  /** Gives the function that stops them. */
  function start(workloads: Workload[]) {
    const stopping = new AbortController();
    // Each partition has readers of its own.
    setMaxListeners(0, stopping.signal);
    const runs = workloads.map(({ name, writeWeight = 0, run }) => {
      meter.tallyOf(name);
      const own = {
        name,
        random: seededRandom(`${seed} ${name}`),
        recordsPerSecond: (rate * writeWeight) / totalWeight,
      };
      return run({ ...target, ...own, acks, history, meter, fail, signal: stopping.signal }).catch((error) =>
        fail(`The ${name} failed: ${error.stack}`),
      );
    });
    return () => {
      stopping.abort();
      return Promise.all(runs);
    };
  }

  return {
    history,
    meter,
    stopWriters: start(WRITERS),
    stopReaders: start(READERS),
    checkBrokersWriteSince(timeMs: number) {
      for (const [broker, writes] of meter.probes)
        if (!(writes.at(-1)?.beganMs > timeMs)) throw new Error(`${broker} acknowledges no writes.`);
    },
    checkWritersWriteSince(timeMs: number) {
      for (const { name } of WRITERS)
        if (meter.tallyOf(name).lastWriteBeganMs < timeMs)
          throw new Error(`Nothing is acknowledged to the ${name}.`);
    },
    checkReadersReached(partition: string, endOffset: number) {
      for (const { name } of READERS) {
        const reached = meter.tallyOf(name).reached.get(partition) ?? 0;
        if (reached < endOffset)
          throw new Error(`The ${name} read ${partition} to ${reached} of ${endOffset}.`);
      }
    },
  };
}
