import { checkHistory } from '../../history/check.ts';
import { DEAD_JOBS_TOPIC, JOBS_TOPIC } from '../../history/queue-workload.ts';
import { tellerClasspath } from '../../interop/apps/teller.ts';
import { api, isFullyReplicated } from '../../support/api.ts';
import { nowMs, sleep, until } from '../../support/time.ts';
import type { ChaosCluster } from './cluster/cluster.ts';
import { checkHealth, readFinalStates } from './cluster/inspect.ts';
import { type Episode, runRound } from './faults/round.ts';
import { planRounds } from './faults/schedule.ts';
import { type RunningLoad, startLoad } from './load/index.ts';
import type { Meter } from './load/meter.ts';
import type { Options } from './options.ts';
import { JOBS_CONFIG, type RunningQueues, startQueues } from './queues.ts';
import { BANK_PARTITIONS, openBank, type RunningBank, topicsOf } from './transfers/bank.ts';
import { httpTellers, javaTellers } from './transfers/tellers.ts';

const TOPIC = 'chaos';
/** Small, so that even a short run has closed segments. */
const SEGMENT_BYTES = 65_536;
const RECOVERY_MS = 90_000;
const CALM_MS = 500;

/** Filled in as the run goes. */
export interface Outcome {
  phase: string;
  episodes: Episode[];
  violations: { kind: string; detail: string }[];
  /** What went wrong besides, such as a crash or a cluster that did not recover. */
  failures: string[];
  meter?: Meter;
}

interface Run {
  options: Options;
  cluster: ChaosCluster;
  outcome: Outcome;
  /** Ends the faults early. */
  interrupted: AbortSignal;
  log(line: string): void;
}

export async function runChaos(run: Run) {
  const { options, cluster, outcome } = run;
  const fail = (message: string) => void outcome.failures.push(message);
  const partitions = cluster.brokers.map((_, index) => index);
  const tellers = options.java ? [httpTellers, javaTellers] : [httpTellers];
  const topics = [
    TOPIC,
    JOBS_TOPIC,
    DEAD_JOBS_TOPIC,
    ...tellers.flatMap((each) => Object.values(topicsOf(each))),
  ];
  // A download or a missing JDK should come before the faults.
  if (options.java) await tellerClasspath();
  await startWithTopics(run, topics, partitions.length);
  const load = startLoad({ brokers: cluster.brokers, topic: TOPIC, partitions }, options, fail);
  const banks = tellers.map((each) => openBank(each, cluster, options.seed, { meter: load.meter, fail }));
  outcome.meter = load.meter;
  // An unclean election loses jobs and settlements by design.
  const queues = options.unclean
    ? undefined
    : await startQueues(cluster, options.seed, { meter: load.meter, fail });

  try {
    await injectFaults(run, load, [...topics, ...(queues?.stateTopics ?? [])]);
    outcome.phase = 'catching up';
    await drain(cluster, load, banks, queues);
  } catch (error) {
    fail(error.message);
  }
  outcome.phase = 'checking';
  // Clients of a cluster that has not recovered may never finish.
  const stopped = [
    load.stopWriters(),
    load.stopReaders(),
    queues?.stopJobs(),
    ...banks.map((bank) => bank.stop()),
  ];
  await Promise.race([Promise.all(stopped), sleep(10_000)]);
  const checkMain = async () => checkHistory(load.history, await readFinalStates(cluster, TOPIC));
  for (const check of [checkMain, ...banks.map((bank) => bank.check), ...(queues ? [queues.check] : [])]) {
    const violations = await Promise.race([check(), sleep(RECOVERY_MS)]);
    if (!violations) throw new Error('The partitions could not be read, so the history is unchecked.');
    outcome.violations = outcome.violations.concat(violations);
  }
}

async function startWithTopics(
  { cluster, interrupted, options: { shape } }: Run,
  topics: string[],
  partitions: number,
) {
  const late = sleep(RECOVERY_MS, interrupted).then(() =>
    Promise.reject(new Error('The cluster did not start.')),
  );
  await Promise.race([Promise.all(cluster.services.map((service) => service.startOnce())), late]);
  const config = { 'min.insync.replicas': shape.minimum, 'segment.bytes': SEGMENT_BYTES };
  for (const name of topics)
    await api(cluster.brokers[0].url, '/topics', {
      name,
      partitions: name === TOPIC ? partitions : BANK_PARTITIONS.length,
      replicationFactor: shape.replicas,
      config: name === JOBS_TOPIC ? { ...config, ...JOBS_CONFIG } : config,
    });
}

function recovered<T>(check: () => T | Promise<T>) {
  return until(check, RECOVERY_MS).catch((error) => {
    throw new Error(`The cluster did not recover within ${RECOVERY_MS / 1000} s. ${error.message}`);
  });
}

async function injectFaults(
  { options, cluster, outcome, interrupted, log }: Run,
  load: RunningLoad,
  topics: string[],
) {
  function recover() {
    const sinceMs = nowMs();
    return recovered(async () => {
      // Only after a new write is a description sure to be newer than the fault.
      const stalled = await Promise.resolve(sinceMs)
        .then(load.checkBrokersWriteSince)
        .catch((error) => error);
      const view = await checkHealth(cluster, topics);
      if (stalled) throw stalled;
      return view;
    });
  }
  let view = await recover();
  const firstBackup = await cluster.redis.backUp();
  const timeUp = new AbortController();
  void sleep(options.duration, interrupted).then(() => timeUp.abort());

  for (const round of planRounds(options.seed, options.faults, options.shape.minimum)) {
    const targetMs = (round.length === 1 && round[0].fault.pauseTargetMs) || Number.POSITIVE_INFINITY;
    load.meter.maxProbeIntervalMs = targetMs / 4;
    outcome.phase = 'calm';
    await sleep(CALM_MS);
    if (timeUp.signal.aborted) return;
    outcome.phase = round.map(({ fault }) => fault.name).join(' + ');
    await runRound(round, { cluster, view, firstBackup, recover, signal: interrupted }, (episode, step) => {
      if (!outcome.episodes.includes(episode)) outcome.episodes.push(episode);
      log(`${episode.fault.name}: ${step.description}`);
    });
    outcome.phase = 'recovering';
    view = await recover();
    for (const episode of outcome.episodes) episode.recoveredMs ??= nowMs();
  }
}

/** Every writer must get through again, and every replica and reader must then reach the end. */
async function drain(cluster: ChaosCluster, load: RunningLoad, banks: RunningBank[], queues?: RunningQueues) {
  const sinceMs = nowMs();
  await recovered(() => load.checkWritersWriteSince(sinceMs));
  await Promise.all([load.stopWriters(), queues?.stopJobs(), ...banks.map((bank) => bank.stopOrders())]);
  const [{ url }] = cluster.brokers;
  await recovered(async () => {
    if (!(await isFullyReplicated(url, TOPIC))) throw new Error('A replica is behind its leader.');
    for (const { partition, highWatermark } of (await api(url, `/topics/${TOPIC}`)).partitions)
      load.checkReadersReached(`${TOPIC}-${partition}`, highWatermark);
    for (const bank of banks) await bank.checkSettled();
    await queues?.checkDrained();
  });
}
