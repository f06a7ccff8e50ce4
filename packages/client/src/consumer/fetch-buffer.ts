import { comesAgain } from './positions.ts';
import { keyOf } from './source.ts';
import type { PartitionPosition } from './types.ts';
import type { WireRecord } from './wire-record.ts';

/**
 * Holds a consumer's records from the fetch until they are handled, as `FetchBuffer` does in Kafka's Java client.
 * A record is first unread, and then in hand: the user's loop has it, and has not yet come back for more.
 */
export class FetchBuffer {
  /** The next record is last, so that taking it is a `pop`. */
  unread: WireRecord[] = [];
  inHand: WireRecord[] = [];
  /** The partitions that were sought since the last fetch began or the last record was handed over. */
  readonly #sought = new Set<string>();

  beginFetch(): void {
    this.#sought.clear();
  }

  /** Takes a fetch's records, except those of partitions that were sought while the fetch was out. */
  fill(records: WireRecord[]): void {
    this.unread = this.#withoutSought(records).reverse();
  }

  handOverNext(): void {
    if (this.#sought.size > 0) this.#sought.clear();
    this.inHand.push(this.unread.pop() as WireRecord);
  }

  /** Makes the last `count` records in hand unread again, except those of partitions that were sought since. */
  takeBack(count = this.inHand.length): void {
    const records = this.inHand.splice(this.inHand.length - count);
    for (const record of this.#withoutSought(records).reverse()) this.unread.push(record);
  }

  /** Drops the partition's unread records, and those in hand that the seek goes back over. */
  seek(position: PartitionPosition): void {
    const key = keyOf(position);
    const first = this.inHand.find((record) => keyOf(record) === key && comesAgain(record, position.offset));
    if (first)
      this.inHand = this.inHand.filter((record) => keyOf(record) !== key || record.offset < first.offset);
    this.#sought.add(key);
    this.unread = this.unread.filter((record) => keyOf(record) !== key);
  }

  /** Drops the unread records of the chosen partitions, and returns the first record of each. */
  dropUnread(isChosen: (key: string) => boolean): Iterable<WireRecord> {
    const firsts = new Map<string, WireRecord>();
    for (const record of this.unread) if (isChosen(keyOf(record))) firsts.set(keyOf(record), record);
    this.unread = this.unread.filter((record) => !firsts.has(keyOf(record)));
    return firsts.values();
  }

  #withoutSought(records: WireRecord[]): WireRecord[] {
    return this.#sought.size > 0 ? records.filter((record) => !this.#sought.has(keyOf(record))) : records;
  }
}
