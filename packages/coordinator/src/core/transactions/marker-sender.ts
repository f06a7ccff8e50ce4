import type { ClusterImage } from '@highwater/metadata';
import { type Decision, HighwaterError } from '@highwater/protocol';
import {
  MARKER_WAIT_MS,
  type PartitionKey,
  type PartitionMarker,
  splitPartitionKey,
  WriteMarkers,
} from '@highwater/rpc';
import { yieldToEventLoop } from '@highwater/runtime';
import type { Environment } from '@highwater/service';

/** The timeout is short, because a frozen leader is replaced meanwhile, and a repeated marker does no harm. */
const REPLY_TIMEOUT_MS = MARKER_WAIT_MS + 500;
const MAX_MARKERS_PER_CALL = 10_000;

/** The markers that share one call to a leader. */
interface MarkerBatch {
  readonly markers: PartitionMarker[];
  /** Resolves to the indexes of the markers that were not committed. */
  readonly unwritten: Promise<ReadonlySet<number>>;
}

/**
 * Sends transaction markers to their partitions' leaders, like Kafka's `TransactionMarkerChannelManager`.
 * Markers for one leader that are sent in the same tick of the event loop share a call.
 */
export class MarkerSender {
  readonly #environment: Environment;
  readonly #view: { readonly image: ClusterImage };
  readonly #open = new Map<string, MarkerBatch>();
  #topicNames = new Map<string, string>();

  constructor(environment: Environment, view: { readonly image: ClusterImage }) {
    this.#environment = environment;
    this.#view = view;
  }

  /**
   * Makes one attempt, and resolves to whether the partition needs no other. Retries may be slow, so they get
   * calls of their own.
   */
  async send(key: PartitionKey, decision: Decision, isRetry: boolean): Promise<boolean> {
    const { topicId, partition } = splitPartitionKey(key);
    if (this.#view.image.deletions.has(topicId)) return true;
    const address = this.#leaderOf(topicId, partition);
    if (address === undefined) return false;
    const name = `${address} ${isRetry}`;
    const batch = this.#open.get(name) ?? this.#startMarkerBatch(name, address);
    const count = batch.markers.push({ ...decision, key });
    if (count === MAX_MARKERS_PER_CALL) this.#open.delete(name);
    return !(await batch.unwritten).has(count - 1);
  }

  #leaderOf(topicId: string, partition: number): string | undefined {
    const { image } = this.#view;
    if (!this.#topicNames.has(topicId))
      this.#topicNames = new Map(Array.from(image.topics.values(), ({ id, name }) => [id, name]));
    const topic = image.topics.get(this.#topicNames.get(topicId) ?? '');
    const state = topic?.id === topicId ? image.partition(topic, partition) : undefined;
    return image.brokers.get(state?.leader ?? -1)?.address;
  }

  #startMarkerBatch(name: string, address: string): MarkerBatch {
    const markers: PartitionMarker[] = [];
    const batch = { markers, unwritten: this.#sendAfterTick(name, address, markers) };
    this.#open.set(name, batch);
    return batch;
  }

  async #sendAfterTick(name: string, address: string, markers: PartitionMarker[]): Promise<Set<number>> {
    const { clock, transport } = this.#environment;
    await yieldToEventLoop(clock);
    if (this.#open.get(name)?.markers === markers) this.#open.delete(name);
    const reply = await transport
      .call(address, WriteMarkers, { markers, waitMs: MARKER_WAIT_MS }, { timeoutMs: REPLY_TIMEOUT_MS })
      .catch((error: unknown) => {
        if (!(error instanceof HighwaterError)) throw error;
      });
    return new Set(reply ? reply.unwritten : markers.keys());
  }
}
