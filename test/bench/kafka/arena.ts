import { setTimeout as delay } from 'node:timers/promises';
import type { Options } from '../options.ts';
import { whole } from '../report.ts';
import type { Client } from './client.ts';
import { cpuMeter } from './processes.ts';
import { SIDE_NAMES, type Side, type SideName, startSide } from './sides.ts';
import { producerPerformance, RECORD_SIZES, sizeOf, type Transfer } from './tools.ts';
import { createTopic } from './topic.ts';

const FIRST_RUN_RECORDS = 20_000;
const WARM_UP_RUN_SECONDS = 2;
const SETTLE = { stepMs: 100, steps: 20, cores: 0.25 };

export interface Run {
  recordsPerSecond: number;
  /** Of all the servers, per GB of record values. */
  cpuSecondsPerGb: number;
}

export interface Workload {
  side: Side;
  recordBytes: number;
  syncs: boolean;
}

export const labelOf = ({ side, recordBytes, syncs }: Workload) =>
  `${side.name}, ${sizeOf(recordBytes)}, ${syncs ? 'syncing' : 'not syncing'}`;

/**
 * Both clusters and their client. The clusters stay up so that they stay warm. The idle one is not frozen,
 * since its sessions would run out.
 */
export class Arena implements AsyncDisposable {
  readonly client: Client;
  readonly options: Options;
  readonly names: readonly SideName[];
  readonly producerSettings: string[];
  readonly #sides: Side[] = [];
  /** Each workload's latest records per second. */
  readonly #rates = new Map<string, number>();

  constructor(client: Client, options: Options) {
    this.client = client;
    this.options = options;
    this.names = options.only ? [options.only] : SIDE_NAMES;
    this.producerSettings = ['acks=all', ...(options.producer ?? [])];
  }

  /** Starts the clusters on first use, and warms their write paths. */
  async sides({ warm = true } = {}) {
    if (this.#sides.length > 0) return this.#sides;
    for (const name of this.names) this.#sides.push(await startSide(name));
    for (const side of warm ? this.#sides : []) {
      const workloads = [false, true].flatMap((syncs) =>
        RECORD_SIZES.map((recordBytes) => ({ side, recordBytes, syncs })),
      );
      await this.warmUp(side, 1, (turn) =>
        this.produce(workloads[turn % workloads.length], WARM_UP_RUN_SECONDS, 'warm-up'),
      );
    }
    return this.#sides;
  }

  /** Repeats `work` for a share of the warm-up time. V8 is warm in a quarter of the time that a JVM needs. */
  async warmUp(side: Side, share: number, work: (turn: number) => Promise<unknown>) {
    const seconds = this.options.warmUp * share * (side.name === 'kafka' ? 1 : 0.25);
    const endMs = performance.now() + seconds * 1000;
    for (let turn = 0; performance.now() < endMs; turn++) await work(turn);
  }

  /** Measures each entry once a round, in an order that reverses, so that drift favours no side. */
  async alternate<Entry extends { name: SideName } | { side: Side }, Result>(
    entries: readonly Entry[],
    measure: (entry: Entry) => Promise<Result>,
    rounds = this.options.rounds,
  ) {
    const results = entries.map((entry) => ({
      entry,
      name: 'side' in entry ? entry.side.name : entry.name,
      results: [] as Result[],
    }));
    for (let round = 0; round < rounds; round++) {
      for (const each of round % 2 ? results.toReversed() : results)
        each.results.push(await measure(each.entry));
    }
    return results;
  }

  /** Writes to a new topic at full speed, for about `seconds`. */
  async produce(workload: Workload, seconds = this.options.seconds, purpose = 'produce'): Promise<Run> {
    const label = labelOf(workload);
    if (!this.#rates.has(label)) await this.#produceRecords(workload, FIRST_RUN_RECORDS, 'trial');
    return this.#produceRecords(workload, Math.ceil(this.#rates.get(label) * seconds), purpose);
  }

  async #produceRecords(workload: Workload, records: number, purpose: string) {
    const { side, recordBytes, syncs } = workload;
    await using topic = await createTopic(this.client, side, syncs);
    const run = await this.measure(`${purpose}: ${labelOf(workload)}`, side, recordBytes, () =>
      producerPerformance(this.client, topic, { records, recordBytes, settings: this.producerSettings }),
    );
    await topic.expectReplicated(records);
    this.#rates.set(labelOf(workload), run.recordsPerSecond);
    return run;
  }

  /** Runs `transfer` once the machine is calm, and prints where the CPU went. */
  async measure(
    label: string,
    side: Side,
    recordBytes: number,
    transfer: () => Promise<Transfer>,
  ): Promise<Run> {
    await this.settle();
    const meters = [side.pids(), [this.client.pid], this.#pids((other) => other !== side)].map(cpuMeter);
    const { records, seconds } = await transfer();
    const [servers, client, idle] = meters.map((meter) => meter());
    const run = {
      recordsPerSecond: records / seconds,
      cpuSecondsPerGb: servers / ((records * recordBytes) / 1e9),
    };
    console.log(
      `  ${label}: ${whole(run.recordsPerSecond)} records/s for ${seconds.toFixed(1)} s, ` +
        `${run.cpuSecondsPerGb.toFixed(1)} CPU s/GB; CPU s of servers ${servers.toFixed(1)}, ` +
        `client ${client.toFixed(1)}, idle side ${idle.toFixed(1)}`,
    );
    return run;
  }

  /** Gives compilers and collectors a moment to finish what the last run left them. */
  async settle() {
    for (let step = 0; step < SETTLE.steps; step++) {
      const used = cpuMeter([this.client.pid, ...this.#pids(() => true)]);
      await delay(SETTLE.stepMs);
      if (used() < (SETTLE.cores * SETTLE.stepMs) / 1000) return;
    }
  }

  #pids(isWanted: (side: Side) => boolean) {
    return this.#sides.filter(isWanted).flatMap((side) => side.pids());
  }

  async [Symbol.asyncDispose]() {
    for (const side of this.#sides.splice(0)) await side[Symbol.asyncDispose]();
  }
}
