import { OpenFirst, type PartitionKey } from '@highwater/rpc';
import type { PartitionContext } from '../context.ts';
import type { FolderQueue } from '../disk/folder-queue.ts';
import type { Replica } from '../replica.ts';

/** A follower may hear of a new partition a little after its leader. */
const METADATA_WAIT_MS = 1000;
const CALL_TIMEOUT_MS = 3000;

/**
 * Opening thousands of new partitions takes a while, and a write is committed only once the whole ISR has the log open.
 * So a write to a new partition moves it to the front of the queue, at its leader and at its followers.
 */
export class FirstWrites {
  readonly #context: PartitionContext;
  readonly #replicas: ReadonlyMap<PartitionKey, Replica>;
  readonly #folders: FolderQueue;
  /** For each follower with a call in flight, the partitions that wait for the next call. */
  readonly #unsent = new Map<number, Set<PartitionKey>>();

  constructor(context: PartitionContext, replicas: ReadonlyMap<PartitionKey, Replica>, folders: FolderQueue) {
    this.#context = context;
    this.#replicas = replicas;
    this.#folders = folders;
  }

  /**
   * Called for a write to a replica whose log is empty or not open yet. Tells the followers that have not fetched yet.
   */
  onWrite({ id, key, leadership }: Replica): void {
    void this.#folders.prioritize(id);
    for (const { broker, endOffset } of leadership?.describeFollowers() ?? []) {
      if (endOffset !== null || !this.#context.metadata.image.isLive(broker)) continue;
      const unsent = this.#unsent.get(broker);
      if (unsent) unsent.add(key);
      else void this.#sendOpenFirst(broker, new Set([key]));
    }
  }

  /** Answers a leader's `OpenFirst` call, at a follower. */
  async openFirst(keys: readonly PartitionKey[]): Promise<void> {
    await this.#context.metadata.changed.until(
      () => keys.every((key) => this.#replicas.has(key)),
      METADATA_WAIT_MS,
    );
    for (const replica of keys.flatMap((key) => this.#replicas.get(key) ?? []))
      void this.#folders.prioritize(replica.id);
  }

  async #sendOpenFirst(follower: number, unsent: Set<PartitionKey>): Promise<void> {
    this.#unsent.set(follower, unsent);
    while (unsent.size > 0) {
      const keys = [...unsent];
      unsent.clear();
      const address = this.#context.metadata.image.brokers.get(follower)?.address;
      if (address === undefined) break;
      // A follower that misses this call still opens the logs, in their usual order.
      await this.#context.transport
        .call(address, OpenFirst, { keys }, { timeoutMs: CALL_TIMEOUT_MS })
        .catch(() => {});
    }
    this.#unsent.delete(follower);
  }
}
