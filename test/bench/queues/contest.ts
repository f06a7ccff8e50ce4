import { type ModelledCluster, startModelledCluster } from '../disk/cluster.ts';
import type { DiskName } from '../disk/model.ts';
import type { Options } from '../options.ts';
import { cpuMeter } from '../processes.ts';
import { figure, whole } from '../report.ts';
import { alternateWarm, type Transfer } from '../rounds.ts';
import { bullmqSide, highwaterSide, type QueueOptions, type Side } from './sides.ts';

const ORDER_BYTES = 100;
/** Redis holds every job in memory, so a run ends early once it has added this much. */
const MAX_RUN_BYTES = 250e6;
/** The jobs of a worker's first run, whose rate says how many the next run needs. */
const TRIAL_JOBS = 1000;
/** There are many runs, and those of a worker need their jobs added first. The warm-up keeps its length. */
const SHARE_OF_A_RUN = 0.5;

export interface Adding {
  callsAtOnce: number;
  /** BullMQ gets one `addBulk` for these, and Highwater as many calls of `send`. */
  jobsPerCall: number;
  extraBytes?: number;
}

export interface Working {
  concurrency: number;
  extraBytes?: number;
}

export interface Entry extends QueueOptions {
  side: Side;
  title: string;
  removeOnComplete?: boolean;
}

export const IN_BULK: Adding = { callsAtOnce: 2, jobsPerCall: 1000 };

const mostJobs = (extraBytes = 0) => Math.floor(MAX_RUN_BYTES / (ORDER_BYTES + extraBytes));

/** Highwater and BullMQ, which take turns on one model of a disk. Each method gives every entry's result by round. */
export class Contest implements AsyncDisposable {
  /** Highwater is first. */
  readonly entries: Entry[] = [];
  readonly #cluster: ModelledCluster;
  readonly #disk: DiskName;
  readonly #options: Options;

  static async start(disk: DiskName, options: Options) {
    const cluster = await startModelledCluster();
    const contest = new Contest(cluster, disk, options);
    try {
      contest.entries.push({ side: await highwaterSide(cluster), title: 'Highwater' });
      if (options.only !== 'highwater')
        contest.entries.push({ side: await bullmqSide(cluster.diskModel), title: 'BullMQ' });
    } catch (error) {
      await contest[Symbol.asyncDispose]();
      throw error;
    }
    return contest;
  }

  private constructor(cluster: ModelledCluster, disk: DiskName, options: Options) {
    this.#cluster = cluster;
    this.#disk = disk;
    this.#options = options;
  }

  addRates(adding: Adding) {
    return this.#alternate(this.entries, async (entry, seconds, purpose) => {
      await using queue = await entry.side.createQueue();
      const request = {
        kind: 'add',
        ...queue.place,
        ...adding,
        seconds,
        limit: mostJobs(adding.extraBytes),
      };
      const done = await this.#measure(entry, purpose, request);
      await queue.expectAdded(done.records);
      return done.records / done.seconds;
    });
  }

  async workRates(entries: Entry[], { concurrency, extraBytes }: Working) {
    const latestRates = new Map<Entry, number>();
    const run = async (entry: Entry, seconds: number, purpose: string) => {
      const { side, orderByKey, removeOnComplete } = entry;
      await using queue = await side.createQueue(entry);
      const limit = Math.min(Math.ceil(latestRates.get(entry) * seconds) || TRIAL_JOBS, mostJobs(extraBytes));
      await side.runner.run({
        kind: 'add',
        ...queue.place,
        ...IN_BULK,
        extraBytes,
        keyed: orderByKey,
        limit,
      });
      const records = limit + queue.initialJobs;
      const request = { kind: 'work', ...queue.place, concurrency, removeOnComplete, records };
      const done = await this.#measure(entry, purpose, request);
      await queue.expectEmpty();
      latestRates.set(entry, done.records / done.seconds);
      return latestRates.get(entry);
    };
    for (const entry of entries) await run(entry, 0, 'trial');
    return this.#alternate(entries, run);
  }

  /** The times from `add` to the handler of an idle worker. */
  latenciesMs() {
    return this.#alternate(this.entries, async ({ side }, seconds): Promise<number[]> => {
      await using queue = await side.createQueue();
      const time = () => side.runner.run({ kind: 'time', ...queue.place, seconds });
      return (await this.#cluster.diskModel.run(this.#disk, time)).result;
    });
  }

  #alternate<Result>(
    entries: Entry[],
    run: (entry: Entry, seconds: number, purpose: string) => Promise<Result>,
  ) {
    return alternateWarm(entries, this.#options, (entry, seconds, purpose) =>
      run(entry, purpose === 'run' ? seconds * SHARE_OF_A_RUN : seconds, purpose),
    );
  }

  async #measure({ side, title }: Entry, purpose: string, request: { kind: string }): Promise<Transfer> {
    const meters = [[side.runner.pid], side.serverPids].map(cpuMeter);
    const { result, syncs } = await this.#cluster.diskModel.run(this.#disk, () => side.runner.run(request));
    // Otherwise a server that got round the model would look as if it were fast on a slow disk.
    if (syncs === 0) throw new Error(`The disk model saw no sync of ${title}.`);
    const [client, servers] = meters.map((meter) => figure((meter() * 1e6) / result.records));
    console.log(
      `  ${purpose}: ${title}: ${request.kind} ${whole(result.records / result.seconds)} jobs/s for ${result.seconds.toFixed(1)} s, ` +
        `${whole(syncs / result.seconds)} syncs/s. CPU µs a job: client ${client}, servers ${servers}`,
    );
    return result;
  }

  async [Symbol.asyncDispose]() {
    for (const { side } of this.entries) await side[Symbol.asyncDispose]();
    await this.#cluster[Symbol.asyncDispose]();
  }
}
