import type {
  OffsetGap,
  OffsetWithTopicId,
  RefusedOffset,
  TopicPartition,
} from '@highwater/protocol/portable';
import { keyOf } from './source.ts';

/** The offset after each partition's last handled record, until its commit is known to be stored. */
export class HandledOffsets {
  readonly #offsets = new Map<string, OffsetWithTopicId>();
  /** Those that a poll's cursor has committed, where a coordinator's failover could undo that. */
  readonly #polled = new WeakSet<OffsetWithTopicId>();
  /** The last handled record. It enters the map only when that is needed, which spares most records the cost. */
  #last: OffsetWithTopicId | undefined;

  get all(): OffsetWithTopicId[] {
    return [...this.#current.values()];
  }

  add(record: OffsetWithTopicId): void {
    if (this.#last?.partition !== record.partition || this.#last.topic !== record.topic) this.#storeLast();
    this.#last = record;
  }

  /** A poll has committed its cursor, which is at or past these offsets. */
  notePolled(offsets: readonly OffsetWithTopicId[], isPending: boolean): void {
    if (isPending) for (const offset of offsets) this.#polled.add(offset);
    else this.noteStored(offsets);
  }

  noteStored(offsets: readonly TopicPartition[]): void {
    const current = this.#current;
    for (const done of offsets) if (current.get(keyOf(done)) === done) current.delete(keyOf(done));
  }

  /** A cursor also passes transaction markers, so the group may refuse an offset only because it is already past it. */
  withoutRepeats(refused: readonly RefusedOffset[], sent: readonly OffsetWithTopicId[]): RefusedOffset[] {
    const repeated = new Set(sent.filter((offset) => this.#polled.has(offset)).map(keyOf));
    return refused.filter((offset) => !repeated.has(keyOf(offset)));
  }

  /** After a cut, an offset that was handled past it belongs to a record that was not. */
  rewind(gap: OffsetGap): void {
    const handled = this.#current.get(keyOf(gap));
    if (handled && handled.offset > gap.toOffset)
      this.#offsets.set(keyOf(gap), { ...handled, offset: gap.toOffset });
  }

  /** Returns whether there was any. */
  drop(isUnwanted: (offset: OffsetWithTopicId) => boolean): boolean {
    const unwanted = this.all.filter(isUnwanted);
    for (const offset of unwanted) this.#offsets.delete(keyOf(offset));
    return unwanted.length > 0;
  }

  get #current(): Map<string, OffsetWithTopicId> {
    this.#storeLast();
    return this.#offsets;
  }

  #storeLast(): void {
    if (!this.#last) return;
    const { topic, topicId, partition, offset } = this.#last;
    this.#offsets.set(keyOf(this.#last), { topic, topicId, partition, offset: offset + 1 });
    this.#last = undefined;
  }
}
