/** How much of a share partition's state may be in memory. */
export interface Limits {
  /** The share partition reads ahead until this many records are ready to go out. */
  readonly readyEntries: number;
  /** Past this many delayed records, the later half is parked. */
  readonly delayedEntries: number;
  /** Reading stops while this many records and pages wait behind their keys. */
  readonly lineItems: number;
  /** The size of a key's first page. Later ones grow to `pageEntries`. */
  readonly linePageEntries: number;
  readonly pageEntries: number;
  /** A checkpoint is due after this many deltas. */
  readonly deltas: number;
}

/** The share partitions of a broker divide one budget, so that many of them cost little more than a few. */
export function limitsFor(sharePartitionCount: number): Limits {
  const share = (budget: number, min: number, max: number): number =>
    Math.max(min, Math.min(max, Math.floor(budget / sharePartitionCount)));
  return {
    readyEntries: share(200_000, 128, 4096),
    delayedEntries: share(400_000, 256, 16_384),
    lineItems: share(1_000_000, 2048, 100_000),
    linePageEntries: 64,
    pageEntries: 1024,
    deltas: 1000,
  };
}
