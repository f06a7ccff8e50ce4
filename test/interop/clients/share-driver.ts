import { lineProgram } from './line-program.ts';

export type Acknowledgement = 'accept' | 'release' | 'reject' | 'renew';

export interface Delivery {
  partition: number;
  offset: number;
  attempt: number;
  /** It holds no spaces. */
  value: string;
}

/** A consumer that does nothing until it is told to, so that a test decides who holds what. */
export interface ShareConsumer {
  /** Waits about 100 ms for records. */
  poll(): Promise<Delivery[]>;
  /** Answers for all records of the last poll, and gives the error of each partition that refused. */
  acknowledge(type: Acknowledgement): Promise<Map<number, string>>;
  close(): Promise<void>;
}

export type ShareDriver = ReturnType<typeof shareDriver>;

/**
 * Drives the share consumers of a line program. Each command is a session of its own, and they run one at a time.
 *
 *   in:  subscribe CONSUMER TOPIC GROUP KEY=VALUE… | poll CONSUMER | acknowledge CONSUMER TYPE | leave CONSUMER
 *   out: record PARTITION OFFSET ATTEMPT VALUE | refused PARTITION ERROR
 */
export function shareDriver(program: string, args: string[]) {
  const { open, takeLog, stop } = lineProgram(program, args);
  let consumerCount = 0;

  async function ask(...command: (string | number)[]) {
    const reports: string[][] = [];
    await open((words) => reports.push(words.slice(1))).finish(...command);
    return reports;
  }

  /** The settings go by the Java client's names. Acknowledgement is explicit unless they say otherwise. */
  async function subscribe(
    topic: string,
    group: string,
    settings: Record<string, string | number> = {},
  ): Promise<ShareConsumer> {
    const id = ++consumerCount;
    const pairs = Object.entries({ 'share.acknowledgement.mode': 'explicit', ...settings });
    await ask('subscribe', id, topic, group, ...pairs.map((pair) => pair.join('=')));
    let closed: Promise<unknown>;
    return {
      poll: async () =>
        (await ask('poll', id)).map(([partition, offset, attempt, value]) => ({
          partition: Number(partition),
          offset: Number(offset),
          attempt: Number(attempt),
          value,
        })),
      async acknowledge(type) {
        const refusals = await ask('acknowledge', id, type);
        return new Map(refusals.map(([partition, ...error]) => [Number(partition), error.join(' ')]));
      },
      async close() {
        closed ??= ask('leave', id);
        await closed;
      },
    };
  }
  return { subscribe, takeLog, stop };
}
