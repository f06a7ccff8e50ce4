import type { ClusterImage } from '@highwater/metadata';
import { type Decision, HighwaterError } from '@highwater/protocol';
import {
  MARKER_WAIT_MS,
  type PartitionKey,
  type PartitionMarker,
  splitPartitionKey,
  WriteMarkers,
} from '@highwater/rpc';
import type { Environment } from '@highwater/service';

/** The timeout is short, because a frozen leader is replaced meanwhile, and a repeated marker does no harm. */
const REPLY_TIMEOUT_MS = MARKER_WAIT_MS + 500;
const MAX_MARKERS_PER_CALL = 10_000;

/** The markers that share one call to a leader. */
interface MarkerBatch {
  readonly markers: PartitionMarker[];
  /** One for each marker, which is told whether that marker was committed. */
  readonly settlers: ((isWritten: boolean) => void)[];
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

  /** Makes one attempt, and resolves to whether the partition needs no other. Retries may be slow, so they get calls of their own. */
  async send(key: PartitionKey, decision: Decision, isRetry: boolean): Promise<boolean> {
    const { topicId, partition } = splitPartitionKey(key);
    if (this.#view.image.deletions.has(topicId)) return true;
    const address = this.#leaderOf(topicId, partition);
    if (address === undefined) return false;
    const name = `${address} ${isRetry}`;
    const batch = this.#open.get(name) ?? this.#startMarkerBatch(name, address);
    if (batch.markers.push({ ...decision, key }) === MAX_MARKERS_PER_CALL) this.#open.delete(name);
    return new Promise((resolve) => batch.settlers.push(resolve));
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
    const batch: MarkerBatch = { markers: [], settlers: [] };
    this.#open.set(name, batch);
    this.#environment.clock.defer(() => {
      if (this.#open.get(name) === batch) this.#open.delete(name);
      this.#post(address, batch).catch(this.#environment.fail);
    });
    return batch;
  }

  async #post(address: string, { markers, settlers }: MarkerBatch): Promise<void> {
    const request = { markers, waitMs: MARKER_WAIT_MS };
    const reply = await this.#environment.transport
      .call(address, WriteMarkers, request, { timeoutMs: REPLY_TIMEOUT_MS })
      .catch((error: unknown) => {
        if (!(error instanceof HighwaterError)) throw error;
      });
    const unwritten = new Set(reply ? reply.unwritten : markers.keys());
    for (const [index, settle] of settlers.entries()) settle(!unwritten.has(index));
  }
}
