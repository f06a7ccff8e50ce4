import { setTimeout as delay } from 'node:timers/promises';
import type { Options } from '../options.ts';
import { whole } from '../report.ts';
import type { Client } from './client.ts';
import { compilerThreads, cpuMeter } from './processes.ts';
import { SIDE_NAMES, type Side, type SideName, startSide } from './sides.ts';
import { producerPerformance, RECORD_SIZES, sizeOf, type Transfer } from './tools.ts';
import { createTopic } from './topic.ts';

const TRIAL_BYTES = 4_000_000;
const WARM_UP_RUN_SECONDS = 2;
/** The share of the CPU time below which compilers count as quiet. */
export const WARM_JIT_SHARE = 0.06;
const SETTLE = { stepMs: 100, steps: 20, cores: 0.25 };

export interface Run {
  recordsPerSecond: number;
  /** Of all the servers, per GB of record values. */
  cpuSecondsPerGb: number;
  /** How much of that a JVM's compilers took. */
  jitShare: number;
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
  /** Over all runs. */
  readonly #cpuSeconds = { servers: 0, serversJit: 0, client: 0, clientJit: 0 };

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
    const workloads = [false, true].flatMap((syncs) =>
      RECORD_SIZES.map((recordBytes) => ({ recordBytes, syncs })),
    );
    if (warm)
      await this.warmUp(1, async (side) => {
        for (const workload of workloads)
          await this.produce({ ...workload, side }, WARM_UP_RUN_SECONDS, 'warm-up');
      });
    return this.#sides;
  }

  /**
   * Repeats `work` on each side until the JVMs' compilers have gone quiet, for at most a share of the warm-up
   * time. On two cores Kafka takes minutes, and gets several times faster in them. V8's compiler cannot be
   * watched in this way, so Highwater gets as many turns as Kafka.
   */
  async warmUp(share: number, work: (side: Side) => Promise<unknown>) {
    const endMs = performance.now() + this.options.warmUp * share * 1000 * this.#sides.length;
    while (performance.now() < endMs) {
      let isWarm = true;
      for (const side of this.#sides) {
        const before = { ...this.#cpuSeconds };
        await work(side);
        const used = (part: keyof typeof before) => this.#cpuSeconds[part] - before[part];
        const isQuiet = (jit: number, all: number) => jit < WARM_JIT_SHARE * all;
        isWarm &&= isQuiet(used('serversJit'), used('servers'));
        isWarm &&= isQuiet(used('clientJit'), used('servers') + used('client'));
      }
      if (isWarm) return;
    }
    console.log('  The warm-up ran out while a JIT was still at work. See --warm-up.');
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
    if (!this.#rates.has(label))
      await this.#produceRecords(workload, TRIAL_BYTES / workload.recordBytes, 'trial');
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

  /** Runs `transfer`, and prints its rate and where the CPU went. */
  async measure(
    label: string,
    side: Side,
    recordBytes: number,
    transfer: () => Promise<Transfer>,
  ): Promise<Run> {
    const { result, cpu, usage } = await this.metered(side, transfer);
    const recordsPerSecond = result.records / result.seconds;
    const cpuSecondsPerGb = cpu.servers / ((result.records * recordBytes) / 1e9);
    console.log(
      `  ${label}: ${whole(recordsPerSecond)} records/s for ${result.seconds.toFixed(1)} s, ` +
        `${cpuSecondsPerGb.toFixed(1)} CPU s/GB. ${usage}`,
    );
    return { recordsPerSecond, cpuSecondsPerGb, jitShare: cpu.serversJit / cpu.servers };
  }

  /** Runs `work` once the machine is calm, and counts the CPU seconds. */
  async metered<Result>(side: Side, work: () => Promise<Result>) {
    await this.settle();
    const meters = [side.pids(), [this.client.pid]]
      .flatMap((pids) => [pids, compilerThreads(pids)])
      .map(cpuMeter);
    const idleMeter = cpuMeter(this.#pids((other) => other !== side));
    const result = await work();
    const [servers, serversJit, client, clientJit] = meters.map((meter) => meter());
    for (const [part, seconds] of Object.entries({ servers, serversJit, client, clientJit }))
      this.#cpuSeconds[part] += seconds;
    const shown = (seconds: number, jit = 0) =>
      seconds.toFixed(1) + (jit >= 0.05 ? ` (JIT ${jit.toFixed(1)})` : '');
    const usage = `CPU s: servers ${shown(servers, serversJit)}, client ${shown(client, clientJit)}, idle side ${shown(idleMeter())}`;
    return { result, cpu: { servers, serversJit }, usage };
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
