import {
  type Change,
  ClusterImage,
  COORDINATOR_TOPIC,
  changesToMerge,
  nextStoreHeader,
  parseStampedKey,
  type Stamp,
  type StoreHeader,
  type StoreUpdate,
} from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import {
  Append,
  type AppendOutcome,
  LeaderRead,
  type LeaderReadReply,
  type PartitionKey,
  partitionKey,
  type Route,
} from '@highwater/rpc';
import { Notifier } from '@highwater/runtime';
import type { Environment } from '@highwater/service';

const READ_BYTES = 1024 * 1024;
const COMMIT_WAIT_MS = 1000;
const REPLY_TIMEOUT_MS = 5000;
const RETRY_DELAY_MS = 20;

/**
 * Reads and appends to the `__coordinator` partition through its leader. It finds the leader in its own image
 * of the cluster, which it keeps when the metadata store loses data, as a broker does.
 */
export class StatePartition {
  image = new ClusterImage();
  readonly #environment: Environment;
  readonly #changed: Notifier;
  readonly #calls = new Set<AbortController>();
  #header: StoreHeader = {};
  #clusterId: string | undefined;

  constructor(environment: Environment) {
    this.#environment = environment;
    this.#changed = new Notifier(environment.clock);
  }

  /** The partition's key, which changes only if the store comes to hold another cluster. */
  get key(): PartitionKey | undefined {
    const topic = this.image.topics.get(COORDINATOR_TOPIC);
    return topic && partitionKey(topic.id, 0);
  }

  absorb(update: StoreUpdate): void {
    const { transport } = this.#environment;
    const before = JSON.stringify(this.#leader());
    this.#header = nextStoreHeader(this.#header, update);
    const { cluster, secret, generation } = this.#header;
    transport.credential.secret = secret ?? transport.credential.secret;
    if (cluster && cluster.id !== this.#clusterId) this.image = new ClusterImage();
    this.#clusterId = cluster?.id ?? this.#clusterId;
    this.image.apply(changesToMerge(this.image, update.changes, { minPartitionGeneration: 0 }));
    // The image may hold a later store generation that was lost with its side of a split store, before any broker
    // followed it. So the brokers of the store's own generation replace those in the image.
    if (generation?.instance === update.cursor.instance)
      this.image.apply(update.changes.filter((change) => isBrokerOf(generation.number, change)));
    if (JSON.stringify(this.#leader()) !== before) this.interrupt();
  }

  /** Ends the calls and the pauses in progress. */
  interrupt(): void {
    for (const call of this.#calls) call.abort();
    this.#changed.notify();
  }

  /** Waits before a retry. A change of leader ends the wait. */
  pause(): Promise<void> {
    return this.#changed.wait(this.#leader() ? RETRY_DELAY_MS : 10 * RETRY_DELAY_MS);
  }

  /** The first batch comes whole, whatever `maxBytes` is. */
  read(key: PartitionKey, position: number, waitMs: number, maxBytes = READ_BYTES): Promise<LeaderReadReply> {
    return this.#call(LeaderRead, { key, position, maxBytes, waitMs });
  }

  async append(key: PartitionKey, batch: Buffer, expectedOffset: number): Promise<AppendOutcome> {
    const targets = [{ key, leaderEpoch: this.#leader()?.epoch ?? -1, awaitCommit: true, expectedOffset }];
    const { outcomes } = await this.#call(Append, { targets, batches: [batch], waitMs: COMMIT_WAIT_MS });
    return outcomes[0] as AppendOutcome;
  }

  #leader(): { address: string; epoch: number } | undefined {
    const topic = this.image.topics.get(COORDINATOR_TOPIC);
    const state = topic && this.image.partition(topic, 0);
    const broker = this.image.brokers.get(state?.leader ?? -1);
    return state && broker && { address: broker.address, epoch: state.leader_epoch };
  }

  async #call<Request extends { readonly waitMs: number }, Reply extends object>(
    route: Route<Request, Reply>,
    request: NoInfer<Request>,
  ): Promise<Reply> {
    const leader = this.#leader();
    if (!leader) throw new HighwaterError('LEADER_NOT_AVAILABLE', `${COORDINATOR_TOPIC} has no leader.`);
    const call = new AbortController();
    this.#calls.add(call);
    try {
      const options = { timeoutMs: request.waitMs + REPLY_TIMEOUT_MS, signal: call.signal };
      return await this.#environment.transport.call(leader.address, route, request, options);
    } finally {
      this.#calls.delete(call);
    }
  }
}

function isBrokerOf(storeGeneration: number, [path, value]: Change): boolean {
  if (value === null || parseStampedKey(path)?.kind !== 'broker') return false;
  return (JSON.parse(value) as Stamp).generation === storeGeneration;
}
