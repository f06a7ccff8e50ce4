import { type BatchHeader, isTransactionData, type Marker } from '@highwater/protocol';

/** At least this many producers' last markers are remembered. */
const MAX_MARKERS = 100_000;
const EVICTED_AT_ONCE = 500;

/** `number` is the transaction's number. An offset of -1 stands for a committed marker that may not be in this log. */
type LastMarker = readonly [producerId: number, number: number, offset: number, appendedMs: number];
/** A transaction that has a marker. It holds back the last stable offset until the marker is committed. */
type Closing = readonly [firstOffset: number, markerOffset: number];

export interface SavedTransactions {
  readonly open: readonly (readonly [producerId: number, firstOffset: number])[];
  readonly closing: readonly Closing[];
  readonly markers: readonly LastMarker[];
  readonly endOffset: number;
}

const NONE: SavedTransactions = { open: [], closing: [], markers: [], endOffset: 0 };

/**
 * One partition's open transactions, and the last marker of each producer. Kafka keeps these in its
 * `ProducerStateManager`.
 */
export class TransactionState {
  /** The first offset of each open transaction, by producer id, lowest first. */
  open: Map<number, number>;
  /** Every marker in the log is below this offset. */
  endOffset: number;
  /** The transactions whose markers may not be committed yet, in the markers' order. */
  #closing: Closing[];
  /** Each producer's last marker, oldest first. */
  readonly #markers: Map<number, LastMarker>;

  constructor({ open, closing, markers, endOffset }: SavedTransactions = NONE) {
    this.open = new Map(open);
    this.endOffset = endOffset;
    this.#closing = [...closing];
    this.#markers = new Map(markers.map((marker) => [marker[0], marker]));
  }

  save(): SavedTransactions {
    const { open, endOffset } = this;
    return { open: [...open], closing: [...this.#closing], markers: [...this.#markers.values()], endOffset };
  }

  /**
   * The number of each producer's last committed marker, for a log that starts from empty. That log cannot learn the
   * numbers from batches, since retention and compaction remove markers.
   */
  saveCommitted(highWatermark: number): SavedTransactions {
    const markers: LastMarker[] = [];
    for (const [id, number, offset, appendedMs] of this.#markers.values())
      markers.push([id, offset < highWatermark ? number : number - 1, -1, appendedMs]);
    return { ...NONE, markers };
  }

  /** The last stable offset: every transaction that begins below it has a committed marker. */
  stableOffset(highWatermark: number): number {
    if (this.open.size + this.#closing.length === 0) return highWatermark;
    this.#forgetClosed(highWatermark);
    let lowest = Math.min(highWatermark, this.open.values().next().value ?? highWatermark);
    for (const [firstOffset] of this.#closing) lowest = Math.min(lowest, firstOffset);
    return lowest;
  }

  /** The lowest first offset of the other producers' open transactions. */
  firstOffsetWithout(producerId: number): number | undefined {
    for (const [id, firstOffset] of this.open) if (id !== producerId) return firstOffset;
    return undefined;
  }

  lastMarkerOf(producerId: number): { number: number; offset: number } {
    const [, number = 0, offset = -1] = this.#markers.get(producerId) ?? [];
    return { number, offset };
  }

  add(header: BatchHeader, marker: Marker | undefined, nowMs: number, highWatermark: number): void {
    const { producerId, baseOffset } = header;
    if (!marker) {
      if (isTransactionData(header) && !this.open.has(producerId)) this.open.set(producerId, baseOffset);
      return;
    }
    const firstOffset = this.open.get(producerId);
    this.open.delete(producerId);
    if (firstOffset !== undefined) this.#closing.push([firstOffset, baseOffset]);
    this.#forgetClosed(highWatermark);
    this.endOffset = baseOffset + 1;
    // A replica that refills inherits the last number, and then copies the earlier markers.
    if (marker.number < this.lastMarkerOf(producerId).number) return;
    this.#markers.delete(producerId);
    this.#markers.set(producerId, [producerId, marker.number, baseOffset, nowMs]);
    if (this.#markers.size > MAX_MARKERS + EVICTED_AT_ONCE)
      this.#forgetMarkers(() => this.#markers.size > MAX_MARKERS);
  }

  /** Forgets the markers that were appended before the time. */
  expire(beforeMs: number, highWatermark: number): void {
    this.#forgetMarkers(([, , offset, appendedMs]) => appendedMs < beforeMs && offset < highWatermark);
  }

  /** `lost` are the markers at and after `endOffset`, in order. */
  truncateTo(endOffset: number, lost: readonly Marker[]): void {
    for (const { producerId, number, firstOffset } of lost.toReversed()) {
      if (firstOffset >= 0) this.open.set(producerId, firstOffset);
      // The previous marker must be committed, or this transaction could not have begun.
      const appendedMs = this.#markers.get(producerId)?.[3];
      if (appendedMs !== undefined) this.#markers.set(producerId, [producerId, number - 1, -1, appendedMs]);
    }
    this.open = new Map([...this.open].filter(([, first]) => first < endOffset).sort((a, b) => a[1] - b[1]));
    this.#closing = this.#closing.filter(([, markerOffset]) => markerOffset < endOffset);
    this.endOffset = Math.min(this.endOffset, endOffset);
  }

  #forgetClosed(highWatermark: number): void {
    const count = this.#closing.findIndex(([, markerOffset]) => markerOffset >= highWatermark);
    if (count !== 0) this.#closing = count < 0 ? [] : this.#closing.slice(count);
  }

  #forgetMarkers(mayGo: (marker: LastMarker) => boolean): void {
    for (const [id, marker] of this.#markers)
      if (mayGo(marker) && !this.open.has(id)) this.#markers.delete(id);
  }
}
