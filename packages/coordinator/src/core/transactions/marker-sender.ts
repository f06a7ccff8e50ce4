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

/** Short, as a frozen leader is replaced meanwhile, and a repeated marker does no harm. */
const REPLY_TIMEOUT_MS = MARKER_WAIT_MS + 500;
const MAX_MARKERS_PER_CALL = 10_000;

interface Parcel {
  readonly markers: PartitionMarker[];
  /** Told whether each is committed. */
  readonly settlers: ((isWritten: boolean) => void)[];
}

/** Takes markers to their partitions' leaders. Those for one leader in one turn share a call. */
export class MarkerSender {
  readonly #environment: Environment;
  readonly #view: { readonly image: ClusterImage };
  readonly #open = new Map<string, Parcel>();
  #topicNames = new Map<string, string>();

  constructor(environment: Environment, view: { readonly image: ClusterImage }) {
    this.#environment = environment;
    this.#view = view;
  }

  /** One attempt, which resolves to whether the partition needs no other. Retries may be slow, so they go apart. */
  async send(key: PartitionKey, decision: Decision, isRetry: boolean): Promise<boolean> {
    const { topicId, partition } = splitPartitionKey(key);
    if (this.#view.image.deletions.has(topicId)) return true;
    const address = this.#leaderOf(topicId, partition);
    if (address === undefined) return false;
    const name = `${address} ${isRetry}`;
    const parcel = this.#open.get(name) ?? this.#startParcel(name, address);
    if (parcel.markers.push({ ...decision, key }) === MAX_MARKERS_PER_CALL) this.#open.delete(name);
    return new Promise((resolve) => parcel.settlers.push(resolve));
  }

  #leaderOf(topicId: string, partition: number): string | undefined {
    const { image } = this.#view;
    if (!this.#topicNames.has(topicId))
      this.#topicNames = new Map(Array.from(image.topics.values(), ({ id, name }) => [id, name]));
    const topic = image.topics.get(this.#topicNames.get(topicId) ?? '');
    const state = topic?.id === topicId ? image.partition(topic, partition) : undefined;
    return image.brokers.get(state?.leader ?? -1)?.address;
  }

  #startParcel(name: string, address: string): Parcel {
    const parcel: Parcel = { markers: [], settlers: [] };
    this.#open.set(name, parcel);
    this.#environment.clock.defer(() => {
      if (this.#open.get(name) === parcel) this.#open.delete(name);
      this.#post(address, parcel).catch(this.#environment.fail);
    });
    return parcel;
  }

  async #post(address: string, { markers, settlers }: Parcel): Promise<void> {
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
