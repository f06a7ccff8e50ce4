import { OpenFirst, type PartitionKey } from '@highwater/rpc';
import type { BrokerContext } from '../context.ts';
import type { LocalMetadata } from '../membership/local-metadata.ts';
import type { FolderQueue } from './folder-queue.ts';
import type { Replica } from './replica.ts';

/** A follower may hear of a new partition a little after its leader. */
const METADATA_WAIT_MS = 1000;
const CALL_TIMEOUT_MS = 3000;

/**
 * Opening thousands of new partitions takes a while, and a write is committed only once the whole ISR has the log open.
 * So a write to a new partition moves it to the front of the queue, at its leader and at its followers.
 */
export class FirstWrites {
  readonly #context: BrokerContext;
  readonly #metadata: LocalMetadata;
  readonly #replicas: ReadonlyMap<PartitionKey, Replica>;
  readonly #folders: FolderQueue;
  /** For each follower with a call in flight, the partitions that wait for the next call. */
  readonly #unsent = new Map<number, Set<PartitionKey>>();

  constructor(
    context: BrokerContext,
    metadata: LocalMetadata,
    replicas: ReadonlyMap<PartitionKey, Replica>,
    folders: FolderQueue,
  ) {
    this.#context = context;
    this.#metadata = metadata;
    this.#replicas = replicas;
    this.#folders = folders;
  }

  /** For a replica whose log is empty, or not open yet. */
  onWrite({ id, key, leadership }: Replica): void {
    void this.#folders.hurry(id);
    for (const { broker, endOffset } of leadership?.describeFollowers() ?? []) {
      if (endOffset !== null || !this.#metadata.image.isLive(broker)) continue;
      const unsent = this.#unsent.get(broker);
      if (unsent) unsent.add(key);
      else void this.#tell(broker, new Set([key]));
    }
  }

  /** At a follower. */
  async openFirst(keys: readonly PartitionKey[]): Promise<void> {
    await this.#metadata.changed.until(() => keys.every((key) => this.#replicas.has(key)), METADATA_WAIT_MS);
    for (const replica of keys.flatMap((key) => this.#replicas.get(key) ?? []))
      void this.#folders.hurry(replica.id);
  }

  async #tell(follower: number, unsent: Set<PartitionKey>): Promise<void> {
    this.#unsent.set(follower, unsent);
    while (unsent.size > 0) {
      const keys = [...unsent];
      unsent.clear();
      const address = this.#metadata.image.brokers.get(follower)?.address;
      if (address === undefined) break;
      // A follower that misses this opens the logs in their turn.
      await this.#context.transport
        .call(address, OpenFirst, { keys }, { timeoutMs: CALL_TIMEOUT_MS })
        .catch(() => {});
    }
    this.#unsent.delete(follower);
  }
}
