import type { History } from '../../../history/history.ts';
import type { SeededRandom } from '../../../simulation/world/random.ts';
import type { Meter } from './meter.ts';

/** What a workload has to work with. */
export interface Load {
  /** The workload's own name. */
  name: string;
  brokers: readonly { name: string; address: string; url: string }[];
  topic: string;
  partitions: readonly number[];
  acks: 'all' | '1';
  /** This workload's part of the rate. */
  recordsPerSecond: number;
  random: SeededRandom;
  history: History;
  meter: Meter;
  /** Fails the run, for a wrong answer that the history cannot show. */
  fail(message: string): void;
  /** Aborts when the workload should finish what it has begun, and return. */
  signal: AbortSignal;
}

/** The part of it that has nothing to do with the main topic. */
export type Client = Pick<Load, 'name' | 'brokers' | 'random' | 'meter' | 'fail' | 'signal'>;

export interface Workload {
  name: string;
  /** Its weight in the rate of writes. One without it only reads, and must reach the end of every partition. */
  writeWeight?: number;
  /** Notes every operation in the history and the meter, and outlives every error that a fault can cause. */
  run(load: Load): Promise<unknown>;
}

export const READ_INTERVAL_MS = 200;

export const partitionName = ({ topic }: Load, partition: number) => `${topic}-${partition}`;

/** Gives a function that makes a record with a value of its own, and notes that it is being sent. */
export function recordMaker(load: Load, writer: string) {
  let count = 0;
  return (partition: number) => {
    const value = `${writer}/${count++}`;
    return {
      partition,
      value,
      settle: load.history.beginSend(writer, partitionName(load, partition), value),
    };
  };
}

/** Gives a function that notes records which a poll returned. Call it before the poll is sent. */
export function beginPoll(load: Load, group?: string) {
  const note = load.history.beginPoll(group);
  return (reader: string, partition: number, records: { offset: number; value: string }[]) => {
    if (records.length === 0) return;
    const seen = records.map(({ offset, value }) => ({ offset, value }));
    note(reader, partitionName(load, partition), seen);
    load.meter.read(load.name, partitionName(load, partition), seen);
  };
}

export function noteCommit(load: Load, group: string, partition: number, offset: number) {
  load.history.noteCommit(group, partitionName(load, partition), offset);
  load.meter.committed();
}
