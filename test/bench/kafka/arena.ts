import { setTimeout as delay } from 'node:timers/promises';
import { type DiskCosts, describeCosts, withDiskCosts } from '../disk/costs.ts';
import type { Options } from '../options.ts';
import { compilerThreads, cpuMeter } from '../processes.ts';
import { whole } from '../report.ts';
import { alternate, type Transfer } from '../rounds.ts';
import type { Client } from './client.ts';
import { DEFAULTS, type Setting, SIDE_NAMES, type Side, type SideName, startSide } from './sides.ts';
import { producerPerformance, RECORD_SIZES, sizeOf } from './tools.ts';
import { createTopic } from './topic.ts';

/** What is written first of a workload whose rate is not yet known. */
const FIRST_BYTES = 4_000_000;
const TRIAL_SHARE_OF_A_RUN = 0.2;
export const WARM_UP_RUN_SECONDS = 3;
const MIN_WARM_UP_TURNS = 2;
/** A run's records are counted out beforehand, for this much more than the time that is left. */
const SPARE_SHARE_OF_A_RUN = 0.05;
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
  setting: Setting;
}

export const labelOf = ({ side: { name }, recordBytes, setting }: Workload) =>
  [
    name,
    sizeOf(recordBytes),
    setting.syncs[name] ? 'syncing' : 'not syncing',
    ...(setting.producer.length > 0 ? [setting.title] : []),
  ].join(', ');

/**
 * Both clusters and their client. The clusters stay up so that they stay warm. The idle one is not frozen,
 * since its sessions would run out.
 */
export class Arena implements AsyncDisposable {
  readonly client: Client;
  readonly options: Options;
  readonly names: readonly SideName[];
  readonly #sides: Side[] = [];
  /** Each workload's latest records per second. */
  readonly #rates = new Map<string, number>();
  /** Over all runs. */
  readonly #cpuSeconds = { servers: 0, serversJit: 0, client: 0, clientJit: 0 };

  constructor(client: Client, options: Options) {
    this.client = client;
    this.options = options;
    this.names = options.only ? [options.only] : SIDE_NAMES;
  }

  producerSettings({ producer }: Setting) {
    return ['acks=all', ...producer, ...(this.options.producer ?? [])];
  }

  /** Starts the clusters on first use, and warms their write paths. */
  async sides({ warm = true } = {}) {
    if (this.#sides.length > 0) return this.#sides;
    for (const name of this.names) this.#sides.push(await startSide(name));
    if (warm) await this.warmUpWrites(1, DEFAULTS);
    return this.#sides;
  }

  warmUpWrites(share: number, setting: Setting) {
    const seconds = Math.min(this.options.seconds, WARM_UP_RUN_SECONDS);
    return this.warmUp(share, async (side) => {
      for (const recordBytes of RECORD_SIZES)
        await this.produce({ side, recordBytes, setting }, seconds, 'warm-up');
    });
  }

  /**
   * Repeats `work` on each side until the JVMs' compilers have gone quiet, for at most a share of the warm-up
   * time. On two cores Kafka takes minutes, and gets several times faster in them. It goes first and warms the
   * client too, so Highwater mostly gets the fewest turns, which is enough for V8.
   */
  async warmUp(share: number, work: (side: Side) => Promise<unknown>) {
    if (this.options.warmUp === 0) return;
    for (const side of this.#sides.toReversed()) {
      const endMs = performance.now() + this.options.warmUp * share * 1000;
      let isWarm = false;
      for (let turn = 1; !isWarm && performance.now() < endMs; turn++) {
        const before = { ...this.#cpuSeconds };
        await work(side);
        const used = (part: keyof typeof before) => this.#cpuSeconds[part] - before[part];
        isWarm =
          turn >= MIN_WARM_UP_TURNS &&
          used('serversJit') < WARM_JIT_SHARE * used('servers') &&
          used('clientJit') < WARM_JIT_SHARE * (used('servers') + used('client'));
      }
      if (!isWarm)
        console.log(`  The warm-up of ${side.name} ran out before it was known to be warm. See --warm-up.`);
    }
  }

  /** Measures each entry once a round, and names the side of each. */
  async alternate<Entry extends { name: SideName } | { side: Side }, Result>(
    entries: readonly Entry[],
    measure: (entry: Entry) => Promise<Result>,
    rounds = this.options.rounds,
  ) {
    const results = await alternate(entries, rounds, measure);
    return entries.map((entry, index) => ({
      entry,
      name: 'side' in entry ? entry.side.name : entry.name,
      results: results[index],
    }));
  }

  /** Writes to a new topic at full speed, for at least `seconds`. */
  async produce(
    workload: Workload,
    seconds = this.options.seconds,
    purpose = 'produce',
  ): Promise<Run & DiskCosts> {
    const { side, recordBytes, setting } = workload;
    const label = labelOf(workload);
    if (!this.#rates.has(label) && purpose === 'produce')
      await this.produce(workload, seconds * TRIAL_SHARE_OF_A_RUN, 'trial');
    await using topic = await createTopic(this.client, side, setting);
    const total = { records: 0, seconds: 0 };
    // Kafka's tool takes a count and no time, so it is run again if the count turns out too small.
    const send = async () => {
      while (total.seconds < seconds) {
        const leftSeconds = seconds * (1 + SPARE_SHARE_OF_A_RUN) - total.seconds;
        const records = Math.ceil(this.#rates.get(label) * leftSeconds || FIRST_BYTES / recordBytes);
        const load = { records, recordBytes, settings: this.producerSettings(setting) };
        total.seconds += (await producerPerformance(this.client, topic, load)).seconds;
        total.records += records;
        this.#rates.set(label, total.records / total.seconds);
      }
    };
    const run = await this.measure(`${purpose}: ${label}`, side, recordBytes, async () => {
      const costs = await withDiskCosts(side, { topic: topic.name, disk: setting.disk }, send);
      return { ...total, costs };
    });
    await topic.expectReplicated(total.records);
    return run as Run & DiskCosts;
  }

  /** Runs `transfer`, and prints its rate and where the CPU went. */
  async measure(
    label: string,
    side: Side,
    recordBytes: number,
    transfer: () => Promise<Transfer & { costs?: DiskCosts }>,
  ): Promise<Run & Partial<DiskCosts>> {
    const { result, cpu, usage } = await this.metered(side, transfer);
    const recordsPerSecond = result.records / result.seconds;
    const cpuSecondsPerGb = cpu.servers / ((result.records * recordBytes) / 1e9);
    console.log(
      `  ${label}: ${whole(recordsPerSecond)} records/s for ${result.seconds.toFixed(1)} s, ` +
        `${cpuSecondsPerGb.toFixed(1)} CPU s/GB${result.costs ? `, ${describeCosts(result.costs)}` : ''}. ${usage}`,
    );
    return { recordsPerSecond, cpuSecondsPerGb, jitShare: cpu.serversJit / cpu.servers, ...result.costs };
  }

  /** Runs `work` once the machine is calm, and counts the CPU seconds. */
  async metered<Result>(side: Side, work: () => Promise<Result>) {
    await this.settle();
    const meters = [side.pids(), [this.client.pid]]
      .flatMap((pids) => [pids, compilerThreads(pids)])
      .map(cpuMeter);
    const idleMeter = cpuMeter(this.#pids((other) => other !== side));
    const startMs = performance.now();
    const result = await work();
    const wallSeconds = (performance.now() - startMs) / 1000;
    const [servers, serversJit, client, clientJit] = meters.map((meter) => meter());
    for (const [part, seconds] of Object.entries({ servers, serversJit, client, clientJit }))
      this.#cpuSeconds[part] += seconds;
    const shown = (seconds: number, jit = 0) =>
      seconds.toFixed(1) + (jit >= 0.05 ? ` (JIT ${jit.toFixed(1)})` : '');
    const usage = `CPU s: servers ${shown(servers, serversJit)}, client ${shown(client, clientJit)}, idle side ${shown(idleMeter())}`;
    return { result, cpu: { servers, serversJit }, cores: servers / wallSeconds, usage };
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
