import { createHash } from 'node:crypto';
import type { Acks } from '@highwater/broker';
import { checkHistory, type FinalState } from '../../history/check.ts';
import { SimulatedCluster } from '../cluster.ts';
import { coordinatorPartition, createPartitions, type SimulatedPartition } from '../partition.ts';
import { createCleanedTopic } from './cleaned-topic.ts';
import { FAULTS, onFatal, type Stage } from './faults.ts';
import { ElectableHoldAll } from './invariant.ts';
import { Load, nameOfPartition } from './load.ts';
import { MOVE_FAULTS } from './move-faults.ts';
import { createQueues } from './queues.ts';
import { Shelf, SLIPS } from './slips.ts';
import { createTransfers } from './transfers.ts';

export const SHAPES = [
  { replicas: 3, minimum: 2 },
  { replicas: 2, minimum: 1 },
  { replicas: 5, minimum: 3 },
];
/** The smallest wraps several times a second, and the largest holds a whole run. */
const WAL_SIZES = [10_000, 10_000, 32_000, 512_000];
const FAULT_COUNT = 8;
const ALL_FAULTS = { ...FAULTS, ...MOVE_FAULTS, ...SLIPS };
/** Stands for any of the moves, so that they are drawn as often as one other fault. */
const MOVE = 'move';
/** What makes a controller decide on stale metadata. */
const FORGETTING = ['store rollback', 'store split', 'slow metadata', 'partition'];
const MAY_FORGET = ['store rollback', 'store split', 'store flush', MOVE];
/** A fault often waits for one of these, and so lands in the middle of a change. */
const TELLING_ROUTES = ['transact', 'alter-isr', 'report-image', 'append', 'write-markers'];

/** Short, so that more happens in each simulated second. */
const CONFIG = {
  'broker.session.timeout.ms': '1000',
  'replica.lag.time.max.ms': '2000',
  'request.timeout.ms': '3000',
  'http.transaction.timeout.ms': '800',
  'leader.imbalance.check.interval.seconds': '2',
  'log.retention.check.interval.ms': '600',
  'log.cleaner.backoff.ms': '500',
  'log.segment.bytes': '1024',
  'replica.fetch.max.bytes': '512',
};

export interface RunOptions {
  acks?: Acks;
  unclean?: boolean;
  transfers?: boolean;
  /** Queues run in every seed, and not only in a sixth of them. */
  queues?: boolean;
  /** Most faults are moves, or strike the metadata while they are under way. */
  moves?: boolean;
  /** Half of the faults are an operator's slips. */
  slips?: boolean;
}

/** Clients work while faults overlap. Then the faults end, the cluster must recover, and the history is checked. */
export async function randomRun(seed: number, options: RunOptions = {}) {
  const shape = SHAPES[seed % SHAPES.length];
  const cluster = new SimulatedCluster({
    seed,
    brokers: Math.max(3, shape.replicas),
    controllers: 2,
    coordinators: 2,
    config: CONFIG,
    walBytes: WAL_SIZES[seed % WAL_SIZES.length],
  });
  const load = new Load(cluster);
  // Transfers are in a third of the runs of each shape, and queues in a sixth. Lost records would upset their checks.
  const turn = Math.floor(seed / SHAPES.length);
  const transfers = turn % 3 === 0 && !options.unclean;
  const queues = (turn % 6 === 1 || options.queues) && !options.unclean;
  const violations = await run(cluster, load, shape, { transfers, ...options, queues }).catch((error) => [
    String(error?.stack ?? error),
  ]);
  const acknowledged = load.history.sends.filter(({ outcome }) => typeof outcome === 'number').length;
  return { violations, acknowledged, deliveries: load.deliveries, logs: cluster.logs };
}

async function run(
  cluster: SimulatedCluster,
  load: Load,
  shape: (typeof SHAPES)[number],
  {
    acks = 'all',
    unclean = false,
    transfers = false,
    queues = false,
    moves = false,
    slips = false,
  }: RunOptions,
) {
  const { time } = cluster;
  await cluster.start(...cluster.serviceIds);
  const config = {
    'min.insync.replicas': `${shape.minimum}`,
    'unclean.leader.election.enable': `${unclean}`,
  };
  const orders = await createPartitions(cluster, {
    name: 'orders',
    partitions: 2,
    replicationFactor: shape.replicas,
    config,
  });
  const cleaned = await createCleanedTopic(cluster, shape.replicas, config);
  const bank = transfers ? await createTransfers(cluster, shape.replicas, config) : undefined;
  const work = queues ? await createQueues(cluster, shape.replicas, config) : undefined;
  const all = [
    ...orders,
    cleaned.partition,
    await coordinatorPartition(cluster),
    ...(bank?.partitions ?? []),
    ...(work?.partitions ?? []),
    ...(work?.statePartitions ?? []),
  ];
  const isHealthy = () =>
    cluster.brokerIds.every((id) => cluster.isReady(id)) && all.every((partition) => partition.isHealthy);
  await time.runUntil(() => all[3].state.replicas.length === 3 && isHealthy());

  const invariants = all.map((partition) => new ElectableHoldAll(partition));
  // An unclean election breaks it by design, and the run is then about what clients see.
  if (!unclean) {
    const brokers = [];
    time.afterStep = () => {
      // The invariant is about the brokers' states and logs, which only their own steps change.
      if (!time.actor?.startsWith('broker')) return;
      for (const id of cluster.brokerIds) brokers[id] = cluster.broker(id);
      for (const invariant of invariants) {
        const fault = invariant.check(brokers);
        if (fault) time.abort(`invariant: ${fault}`);
      }
    };
  }
  for (const partition of orders)
    for (const writer of ['ada', 'bob']) load.addWriter(`${writer}${partition.partition}`, partition, acks);
  load.addKeyedWriter('cy', orders[0]);
  if (!unclean) load.addReader('dee', orders[1]);
  for (const name of ['eve', 'fay']) load.addMember(name);
  load.addOffsetWatcher();
  cleaned.start(load);
  bank?.start(load);
  work?.start(load);

  // With a minimum of one, a replica can be the only copy without any fault of its own.
  const victim = shape.minimum > 1 ? cluster.random.pick(cluster.brokerIds) : undefined;
  const movable = all.filter(({ topic }) => !topic.startsWith('__'));
  const drainee = cluster.random.pick(cluster.brokerIds);
  cluster.onFatal = (name, error) => onFatal(cluster, name, error);
  const kinds = drawKinds(cluster, slips);
  const shelf = new Shelf(cluster);
  const hasSlips = kinds.some((kind) => kind in SLIPS);
  const forgets = moves || kinds.some((kind) => MAY_FORGET.includes(kind));
  const stage = { cluster, shape, movable, drainee, victim, requests: new Set(), shelf, hasSlips, forgets };
  // Were the store to forget what several stand-ins did together, their own directories would know nothing of it.
  if (hasSlips && forgets)
    cluster.network.impose('drop', ({ route }) => route === 'alter-isr' && shelf.slipped.size > 1);
  await injectFaults(stage, load, kinds, moves);
  await time.settle(load.stop());
  await shelf.fetchAwaitedDirectories(all, isHealthy);
  await time.runUntil(isHealthy).catch((error) => {
    const stuck = all.filter((partition) => !partition.isHealthy).map(({ state }) => JSON.stringify(state));
    throw !/simulated ms/.test(error.message)
      ? error
      : new Error(
          `No recovery: ${cluster.brokerIds.map((id) => cluster.broker(id)?.whyNotReady() ?? '').join(' ')} ${stuck}`,
        );
  });
  await findHiddenDamage(all, isHealthy);

  const finals = new Map<string, FinalState>();
  for (const partition of orders) finals.set(nameOfPartition(partition), await finalStateOf(partition, load));
  await cluster.call(({ consumers }) => consumers.listGroups());
  return [
    ...checkHistory(load.history, finals).map(({ kind, detail }) => `${kind}: ${detail}`),
    ...(await cleaned.check()),
    ...((await bank?.check()) ?? []),
    ...((await work?.check(load)) ?? []),
  ];
}

/** A run draws on only some kinds, so that rare combinations come up often. */
function drawKinds({ random }: SimulatedCluster, isDenseInSlips: boolean) {
  const slips = Object.keys(SLIPS);
  const kinds = Array.from({ length: 2 + random.below(8) }, () =>
    random.pick([...Object.keys(FAULTS), ...slips, MOVE]),
  );
  return isDenseInSlips ? [...kinds, ...kinds.map(() => random.pick(slips))] : kinds;
}

async function injectFaults(stage: Stage, load: Load, kinds: string[], isDenseInMoves: boolean) {
  const { time, random, network, logs } = stage.cluster;
  const note = (message: string) =>
    logs.push({ atMs: time.nowMs, service: 'faults', level: 'info', message, fields: {} });
  let unended = 0;
  function begin(drawn: string) {
    const kind = drawn === MOVE ? random.pick(Object.keys(MOVE_FAULTS)) : drawn;
    const end = ALL_FAULTS[kind](stage);
    if (!end) return;
    note(`${kind} begins`);
    unended++;
    time.after(random.fraction() ** 2 * 4000, () => {
      note(`${kind} ends`);
      end();
      load.hurry.notify();
      unended--;
    });
  }
  const restoresBackups = kinds.includes('old directories');
  for (let count = 0; count < FAULT_COUNT; count++) {
    if (restoresBackups) stage.shelf.backUp();
    // The first backups need a little time to get old.
    if (restoresBackups && count === 0) await time.runFor(2500);
    await time.runFor(random.fraction() ** 2 * 1200);
    load.hurry.notify();
    const route = random.pick(TELLING_ROUTES);
    const deadlineMs = time.nowMs + (random.below(2) ? 500 : 0);
    let seen = false;
    network.onMessage = (message) => (seen ||= message.route === route);
    await time.runUntil(() => seen || time.nowMs >= deadlineMs);
    await time.runFor(random.fraction() ** 2 * 5);

    if (isDenseInMoves) {
      // Nothing tests a change of quorum as hard as this does.
      begin(count === 0 ? 'move across a split' : MOVE);
      if (count === 0) await time.runFor(3000);
      await time.runFor(random.fraction() * 60);
      begin(random.pick(FORGETTING));
      await time.runFor(random.fraction() * 20);
    }
    begin(random.pick(kinds));
  }
  await time.runUntil(() => unended === 0 && stage.requests.size === 0);
}

/** Reads every replica, as its broker's background check would in time, and waits for the repairs. */
async function findHiddenDamage(partitions: SimulatedPartition[], isHealthy: () => boolean) {
  for (const partition of partitions) {
    for (const id of partition.state.replicas) {
      const log = partition.logOn(id);
      await partition.bytesOn(id).catch((error) => partition.replicaOn(id).fail(log, error));
      await partition.cluster.time.runUntil(isHealthy);
    }
  }
}

async function finalStateOf(partition: SimulatedPartition, load: Load): Promise<FinalState> {
  const { time } = partition.cluster;
  const end = load.history.beginSend('last', nameOfPartition(partition), 'last');
  const offset = await partition.write('last');
  if (typeof offset !== 'number') throw new Error(`No write after the faults ended: ${offset.message}`);
  end(offset);
  await time.runUntil(() => partition.isHealthy);
  const replicas = new Map<number, string>();
  for (const id of partition.state.replicas)
    replicas.set(
      id,
      createHash('sha1')
        .update(await partition.bytesOn(id))
        .digest('hex'),
    );
  const { records } = await time.settle(partition.fetch('earliest'));
  return { records: records.map(({ offset, value }) => ({ offset, value: String(value) })), replicas };
}
