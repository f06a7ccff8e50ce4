import { MemoryStore } from '@highwater/metadata/memory';
import { LOG_DIR, nameOf, type SimulatedCluster, WAL_PATH } from '../cluster.ts';
import type { SimulatedPartition } from '../partition.ts';
import { STORE } from '../world/network.ts';
import type { Shelf } from './slips.ts';

export interface Stage {
  cluster: SimulatedCluster;
  shape: { replicas: number; minimum: number };
  /** The partitions that an operator may move. */
  movable: SimulatedPartition[];
  /** The one broker that may be drained and removed. */
  drainee: number;
  /** The operator's requests that have no answer yet. */
  requests: Set<Promise<unknown>>;
  shelf: Shelf;
  /** The run has an operator's slips, faults in which the store forgets, or both. */
  hasSlips: boolean;
  forgets: boolean;
  /** The one broker whose disk may be destroyed, if that would leave a copy of every committed record. */
  victim: number | undefined;
}

/** Starts a fault, and returns what ends it. */
export type Fault = (stage: Stage) => (() => void) | undefined;

const someBroker = ({ random, brokerIds }: SimulatedCluster) => random.pick(brokerIds);
const someService = (cluster: SimulatedCluster) =>
  cluster.random.below(2) ? someBroker(cluster) : cluster.random.pick(cluster.serviceIds);
/** While it has another broker's disk, that one is not to be destroyed. */
const expendable = ({ victim, shelf }: Stage) =>
  shelf.slipped.get(victim) === 'swapped' ? undefined : victim;
const someNames = (cluster: SimulatedCluster) =>
  cluster.serviceIds.map(nameOf).filter(() => cluster.random.below(2));

/** As a supervisor does, it tries again while a faulty disk stops the start. */
export function launch(cluster: SimulatedCluster, id: number | string) {
  cluster.launch(id).catch((error) => {
    // It stays down until it gets its own directory back.
    if (/belongs to broker.id/.test(error.message)) return;
    if (error.name !== 'StartupError' || !/: simulated/.test(error.message))
      onFatal(cluster, nameOf(id), error);
    else
      cluster.time.after(
        500,
        takeDown(cluster, [id], () => cluster.kill(id)),
      );
  });
}

/** As its message advises, a broker that was removed comes back on an empty disk. Any other failure ends the run. */
export function onFatal(cluster: SimulatedCluster, name: string, error) {
  const id = cluster.brokerIds.find((broker) => nameOf(broker) === name);
  if (id === undefined || !/was removed from the cluster/.test(error.message))
    return cluster.time.abort(error);
  cluster.time.after(
    100,
    takeDown(cluster, [id], () => {
      cluster.kill(id);
      cluster.replaceDisk(id);
    }),
  );
}

export function takeDown(cluster: SimulatedCluster, ids: (number | string)[], how: (id: never) => void) {
  const running = ids
    .filter((id) => !cluster.process(id).dead)
    .map((id) => [id, cluster.process(id)] as const);
  for (const [id] of running) how(id as never);
  return () => {
    for (const [id, process] of running) {
      if (cluster.process(id) !== process) continue;
      if (!process.dead) cluster.kill(id);
      launch(cluster, id);
    }
  };
}

const flipBit = (bytes: Buffer, at: number) => bytes.fill(bytes[at] ^ 16, at, at + 1);
const cutShort = (bytes: Buffer, at: number) => bytes.subarray(0, at);

function spoilFile(spoil: (bytes: Buffer, at: number) => Buffer): Fault {
  return (stage) => {
    const { cluster } = stage;
    const id = expendable(stage);
    if (id === undefined) return undefined;
    return takeDown(cluster, [id], () => {
      cluster.kill(id);
      const disk = cluster.disk(id);
      // Without its identity a directory is refused, which takes an operator.
      const paths = disk
        .listFiles(LOG_DIR)
        .filter((path) => !path.endsWith('meta.properties') && disk.readFile(path).length > 0);
      const segments = paths.filter((path) => path.endsWith('.log'));
      const path = cluster.random.pick(segments.length > 0 && cluster.random.below(2) ? segments : paths);
      const bytes = path && Buffer.from(disk.readFile(path));
      if (bytes) disk.replaceFile(path, spoil(bytes, cluster.random.below(bytes.length)));
    });
  };
}

/** After a power cut, the write-ahead log is the only copy of the broker's newest batches. */
const spoilWal: Fault = (stage) => {
  const { cluster } = stage;
  const { random } = cluster;
  const id = expendable(stage);
  if (id === undefined) return undefined;
  return takeDown(cluster, [id], () => {
    cluster.cutPower(id);
    const disk = cluster.disk(id);
    if (disk.listFiles(WAL_PATH).length === 0 || disk.readFile(WAL_PATH).length === 0) return;
    if (random.below(8) === 0) return disk.removePath(WAL_PATH);
    const bytes = disk.readFile(WAL_PATH);
    const writtenBytes = bytes.findLastIndex((byte) => byte !== 0) + 1;
    disk.replaceFile(WAL_PATH, (random.below(4) ? flipBit : cutShort)(bytes, random.below(writtenBytes)));
  });
};

/** The named services reach a copy of the store. Either half may be the one that survives. */
export function splitStore(cluster: SimulatedCluster, names: string[]) {
  if (cluster.split) return undefined;
  const store = new MemoryStore(cluster.time, cluster.random.id());
  store.restore(cluster.store.save());
  cluster.split = { store, names };
  return () => {
    if (cluster.random.below(2)) cluster.store = store;
    cluster.split = undefined;
  };
}

export const FAULTS: Record<string, Fault> = {
  kill: ({ cluster }) => takeDown(cluster, [someService(cluster)], (id) => cluster.kill(id)),
  'graceful stop': ({ cluster }) =>
    takeDown(cluster, [someBroker(cluster)], (id) => {
      if (cluster.isReady(id))
        void cluster
          .ask(id, (broker) => broker.handOver().then(() => broker.stop()))
          .then(
            () => cluster.kill(id),
            () => {},
          );
    }),
  'power cut': ({ cluster }) => takeDown(cluster, [someBroker(cluster)], (id) => cluster.cutPower(id)),
  'power cut everywhere': ({ cluster }) => takeDown(cluster, cluster.brokerIds, (id) => cluster.cutPower(id)),
  freeze({ cluster }) {
    const process = cluster.process(someService(cluster));
    process.freeze();
    return () => process.thaw();
  },

  isolation: ({ cluster }) => cluster.isolate(someService(cluster)),
  partition({ cluster }) {
    const side = someNames(cluster);
    return cluster.network.impose('drop', ({ from, to }) => side.includes(from) !== side.includes(to));
  },
  'one-way partition'({ cluster }) {
    const [source, target] = [0, 1].map(() =>
      cluster.random.below(4) ? nameOf(someService(cluster)) : STORE,
    );
    return cluster.network.impose(
      cluster.random.pick(['drop', 'hold'] as const),
      ({ from, to }) => from === source && to === target,
    );
  },
  'slow replication'({ cluster }) {
    const name = nameOf(someBroker(cluster));
    return cluster.network.impose('hold', ({ from, route }) => from === name && route === 'replica-fetch');
  },
  'slow metadata'({ cluster }) {
    const names = someNames(cluster);
    return cluster.network.impose(
      'hold',
      ({ from, to, route }) => from === STORE && route === 'read' && names.includes(to),
    );
  },
  'lossy network': ({ cluster }) =>
    cluster.network.impose(
      cluster.random.pick(['drop', 'hold', 'repeat', 'cut'] as const),
      () => cluster.random.fraction() < 0.05,
    ),

  'store outage': ({ cluster }) => cluster.isolate(STORE),
  'store rollback'({ cluster }) {
    const saved = cluster.store.save();
    return () => cluster.store.restore(saved);
  },
  'store flush':
    ({ cluster }) =>
    () =>
      cluster.store.flush(),
  'store split': ({ cluster }) => splitStore(cluster, someNames(cluster)),

  'slow disk': ({ cluster }) => cluster.disk(someBroker(cluster)).holdSyncs(),
  'power cut while segment syncs lag'({ cluster }) {
    const id = someBroker(cluster);
    const release = cluster.disk(id).holdSyncs('.log');
    return () => {
      const restart = takeDown(cluster, [id], () => cluster.cutPower(id));
      release();
      restart();
    };
  },
  'failing disk'({ cluster }) {
    const disk = cluster.disk(someBroker(cluster));
    const path = cluster.random.pick(['orders', 'metadata.journal', WAL_PATH, '']);
    if (cluster.random.below(2)) disk.failWrites(cluster.random.pick(['ENOSPC', 'EIO'] as const), path);
    else disk.failSyncs('EIO', path);
    return () => disk.heal();
  },
  'full disk'({ cluster }) {
    const disks = (cluster.random.below(3) ? [someBroker(cluster)] : cluster.brokerIds).map((id) =>
      cluster.disk(id),
    );
    for (const disk of disks) disk.capacityBytes = disk.usedBytes + cluster.random.below(2000);
    return () => {
      for (const disk of disks) disk.capacityBytes = 2 ** 40;
    };
  },
  'wiped disk'(stage) {
    const { cluster } = stage;
    const id = expendable(stage);
    if (id === undefined) return undefined;
    return takeDown(cluster, [id], () => {
      cluster.kill(id);
      cluster.replaceDisk(id);
    });
  },
  'bit flip': spoilFile(flipBit),
  truncation: spoilFile(cutShort),
  'damaged write-ahead log': spoilWal,
};
