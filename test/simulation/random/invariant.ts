import type { Broker } from '@highwater/broker';
import { compareStamps, type PartitionState } from '@highwater/metadata';
import type { SimulatedPartition } from '../partition.ts';

/** After every step: each replica that could be elected holds every committed record. */
export class ElectableHoldAll {
  committedOffset = 0;
  readonly #partition: SimulatedPartition;
  #committedEpoch = -1;
  #state: PartitionState | undefined;
  /** How much of the committed log each directory was last seen to have synced, mounted or not. Unset while it is incomplete. */
  readonly #held = new Map<string | undefined, number | undefined>();
  /** By broker id. The check runs after every step, so each is looked up once. */
  readonly #replicas = [];

  constructor(partition: SimulatedPartition) {
    this.#partition = partition;
  }

  /** The first replica that the newest state would elect, if its directory were there, and that lacks a record. */
  #findLacking() {
    const { isr = [], eligible = [], suspended = [], replicas, directories } = this.#state ?? {};
    return [...isr, ...eligible, ...suspended].find(
      (id) => this.#held.get(directories[replicas.indexOf(id)]) < this.committedOffset,
    );
  }

  /** Takes the running brokers, by id. Returns what is wrong, if anything. */
  check(brokers: readonly (Broker | undefined)[]) {
    const { cluster, topic, partition, key } = this.#partition;
    let changed = false;
    const replicas = this.#replicas;
    for (const id of cluster.brokerIds) {
      const replica = brokers[id]?.replicas.get(key);
      replicas[id] = replica;
      // A broker that a move has taken the partition from may be the first to hear of that.
      const state =
        replica?.state ??
        (this.#held.get(cluster.directoryIds.get(id)) !== undefined
          ? this.#partition.stateOn(id)
          : undefined);
      if (state && state !== this.#state && (!this.#state || compareStamps(state, this.#state) > 0)) {
        this.#state = state;
        changed = true;
      }
      const leadership = replica?.leadership;
      if (leadership && leadership.highWatermark > this.committedOffset) {
        if (!this.#matches(leadership.log))
          return `${topic}-${partition}: broker ${id} commits on a log without offset ${this.committedOffset - 1}`;
        this.committedOffset = leadership.highWatermark;
        this.#committedEpoch = leadership.log.epochOf(this.committedOffset - 1);
        changed = true;
      }
    }
    for (const id of cluster.brokerIds) {
      const directoryId = cluster.directoryIds.get(id);
      if (directoryId === undefined) continue;
      const before = this.#held.get(directoryId);
      let held = before;
      if (!replicas[id]) {
        if (before >= 0 && this.#isDiscardedOn(id)) held = -1;
      } else {
        const { log, fault, incompleteSinceEpoch, cutTail } = replicas[id].storage;
        // Damage can pass for a torn tail, so a replica that cut one is elected only after a comparison.
        const mayBeTorn = cutTail && log?.syncedOffset < this.committedOffset;
        if (fault?.damaged || incompleteSinceEpoch !== undefined || mayBeTorn) held = undefined;
        else if (log) held = this.#matches(log) ? log.syncedOffset : -1;
      }
      if (held === before) continue;
      this.#held.set(directoryId, held);
      changed = true;
    }
    const lacking = changed ? this.#findLacking() : undefined;
    if (lacking !== undefined)
      return `${topic}-${partition}: broker ${lacking} could be elected without offset ${this.committedOffset - 1}`;
  }

  #isDiscardedOn(id: number) {
    return this.#partition.stateOn(id)?.retired?.includes(id) && this.#partition.hasFolderOn(id) === false;
  }

  /** Logs that have an offset in the same epoch are the same up to it. */
  #matches(log) {
    const offset = this.committedOffset - 1;
    return (
      offset < log.startOffset ||
      this.#committedEpoch < 0 ||
      (offset < log.endOffset && log.epochOf(offset) === this.#committedEpoch)
    );
  }
}
