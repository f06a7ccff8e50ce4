import type { PartitionState } from '@highwater/metadata';
import type { MemoryDisk } from '@highwater/storage/memory';
import { LOG_DIR, type SimulatedCluster } from '../cluster.ts';
import type { SimulatedPartition } from '../partition.ts';
import { shuffled } from '../world/random.ts';
import { type Fault, type Stage, takeDown } from './faults.ts';

const IDENTITY = `${LOG_DIR}/meta.properties`;
/** Long enough for a partition that has what it needs to elect a leader, and to refill the others. */
const PATIENCE_MS = 6000;

function fieldOn(disk: MemoryDisk, key: string) {
  const lines = disk.listFiles(IDENTITY).flatMap((path) => String(disk.readFile(path)).split('\n'));
  return lines.find((line) => line.startsWith(`${key}=`))?.slice(key.length + 1);
}

/** The disks that are not mounted, and the backups. */
export class Shelf {
  /** The brokers that are not on their own disks. */
  readonly slipped = new Map<number, 'replaced' | 'swapped'>();
  readonly backups = new Map<number, { disk: MemoryDisk; directoryId: string; epoch: number }>();
  readonly #cluster: SimulatedCluster;
  readonly #spares = new Set<MemoryDisk>();
  readonly #heard = new Set<MemoryDisk>();

  constructor(cluster: SimulatedCluster) {
    this.#cluster = cluster;
  }

  /** Copies the disk of each running broker that has no backup. */
  backUp() {
    const cluster = this.#cluster;
    for (const id of cluster.brokerIds) {
      const [broker, directoryId] = [cluster.broker(id), cluster.directoryIds.get(id)];
      if (!broker || !directoryId || this.backups.has(id) || this.slipped.has(id)) continue;
      // The next epoch may be on its way to the disk.
      const epoch = broker.metadata.directoryEpoch.value + 1;
      this.backups.set(id, { disk: cluster.copyDisk(id), directoryId, epoch });
    }
  }

  /** Restarts the brokers on these disks, or on empty ones, and gives the disks that they had. */
  mount(disks: Map<number, MemoryDisk | undefined>) {
    const cluster = this.#cluster;
    const restart = takeDown(cluster, [...disks.keys()], (id) => cluster.kill(id));
    const had = new Map(Array.from(disks, ([id, disk]) => [id, cluster.replaceDisk(id, disk)]));
    for (const disk of had.values()) this.#spares.add(disk);
    for (const disk of disks.values()) this.#spares.delete(disk);
    restart();
    return had;
  }

  /**
   * A stand-in that refilled may have gone on to commit records, and partitions then name it as the directory that
   * they wait for. This does as they say.
   */
  async fetchAwaitedDirectories(partitions: SimulatedPartition[], isHealthy: () => boolean) {
    const { time } = this.#cluster;
    for (let round = 0; round < 3 * partitions.length; round++) {
      const deadlineMs = time.nowMs + PATIENCE_MS;
      const timer = time.after(PATIENCE_MS, () => {});
      await time.runUntil(() => time.nowMs >= deadlineMs || isHealthy());
      timer.cancel();
      if (isHealthy()) return;
      for (const partition of partitions) if (await this.#help(partition)) break;
    }
  }

  /** False if it needs nothing that an operator can give. */
  async #help({ topic, partition }: SimulatedPartition) {
    const cluster = this.#cluster;
    const { image } = await cluster.readStore();
    const record = image.topics.get(topic);
    const state = record && image.partition(record, partition);
    if (!state) return false;
    const isRestored = [...image.brokers.values()].every(({ generation }) => generation <= state.generation);
    const disks = this.#awaitedBy(state, isRestored);
    if (disks.size > 0) return Boolean(this.mount(disks));
    if (isRestored) return false;
    // Of two replicas both must report, so the loss of one's directory leaves only an unclean election.
    const hasLostOneOfTwo =
      state.replicas.length === 2 && state.replicas.some((id) => image.isOnNewDisk(state, id));
    if (!hasLostOneOfTwo && !(state.changing_directory && this.#spares.size > 0)) return false;

    // The store forgot whether a stand-in joined, and a lost disk may have known. Each stand-in reports before the election.
    for (const id of state.changing_directory ?? []) {
      const disk = [...this.#spares].find(
        (spare) => fieldOn(spare, 'broker.id') === `${id}` && !this.#heard.has(spare),
      );
      if (!disk) continue;
      this.#heard.add(disk).add(cluster.disk(id));
      return Boolean(this.mount(new Map([[id, disk]])));
    }
    await cluster.call((broker) => broker.electLeader(topic, partition, { type: 'unclean' }));
    return true;
  }

  #awaitedBy(state: PartitionState, isRestored: boolean) {
    const disks = new Map<number, MemoryDisk>();
    for (const quorum of isRestored ? [state] : [state.joint ?? state, state]) {
      for (const [index, id] of quorum.replicas.entries()) {
        const disk = [...this.#spares].find(
          (spare) => fieldOn(spare, 'directory.id') === quorum.directories[index],
        );
        // One complete replica is enough, and the other replicas refill on the directories that they have now.
        const isAwaited =
          !isRestored || (state.leader === null && state.suspended?.includes(id) && disks.size === 0);
        if (disk && isAwaited) disks.set(id, disk);
      }
    }
    return disks;
  }
}

/** From one broker to all of those that are on their own disks. */
function someBrokers({ cluster: { brokerIds, random }, shelf }: Stage, isFit = (_id: number) => true) {
  const fit = brokerIds.filter((id) => !shelf.slipped.has(id) && isFit(id));
  return shuffled(fit, random).slice(0, 1 + random.below(brokerIds.length));
}

/** It is put right on all brokers at once, or on one after another. */
function slip(
  { cluster, shelf, requests }: Stage,
  kind: 'replaced' | 'swapped',
  disks: Map<number, MemoryDisk | undefined>,
) {
  if (disks.size === 0) return undefined;
  for (const id of disks.keys()) shelf.slipped.set(id, kind);
  const own = shelf.mount(disks);
  const putRight = (ids: number[]) => {
    shelf.mount(new Map(ids.map((id) => [id, own.get(id)])));
    for (const id of ids) shelf.slipped.delete(id);
  };
  return () => {
    if (kind === 'swapped' || cluster.random.below(2)) return putRight([...own.keys()]);
    for (const id of own.keys()) {
      const done = new Promise<void>((resolve) =>
        cluster.time.after(cluster.random.below(1500), () => {
          putRight([id]);
          requests.delete(done);
          resolve();
        }),
      );
      requests.add(done);
    }
  };
}

export const SLIPS: Record<string, Fault> = {
  'empty directories'(stage) {
    // With an empty store and nothing but empty disks, no trace of the cluster is left to find.
    const keepsTrace = (id: number) =>
      stage.forgets && id === stage.cluster.brokerIds.find((one) => one !== stage.victim);
    const ids = someBrokers(stage, (id) => !keepsTrace(id));
    return slip(stage, 'replaced', new Map(ids.map((id) => [id, undefined])));
  },
  'swapped directories'(stage) {
    const { cluster } = stage;
    const ids = someBrokers(stage, (id) => cluster.isReady(id));
    const disks = new Map(ids.map((id, index) => [id, cluster.disk(ids[(index + 1) % ids.length])]));
    return ids.length > 1 ? slip(stage, 'swapped', disks) : undefined;
  },
  'old directories'(stage) {
    const { cluster, shelf, forgets } = stage;
    // A copy is old once the metadata has a later epoch. Where the store forgets, every broker must have that too.
    const isOld = (id: number) => {
      const backup = shelf.backups.get(id);
      const knows = (other: number) =>
        cluster.broker(other)?.metadata.image.directoryEpoch(backup.directoryId) > backup.epoch;
      return (
        backup !== undefined && (forgets ? cluster.brokerIds.every(knows) : cluster.brokerIds.some(knows))
      );
    };
    // The copies must not be all that is left to restore the store from.
    const ids =
      forgets && shelf.slipped.size > 0 ? [] : someBrokers(stage, isOld).slice(0, forgets ? 1 : undefined);
    const disks = new Map(ids.map((id) => [id, shelf.backups.get(id).disk]));
    for (const id of ids) shelf.backups.delete(id);
    return slip(stage, 'replaced', disks);
  },
};
