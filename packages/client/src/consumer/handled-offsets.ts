import type {
  OffsetGap,
  OffsetWithTopicId,
  RefusedOffset,
  TopicPartition,
} from '@highwater/protocol/portable';
import { keyOf } from './source.ts';

/** Keeps the offset after each partition's last handled record, until its commit is known to be stored. */
export class HandledOffsets {
  readonly #offsets = new Map<string, OffsetWithTopicId>();
  /** The offsets that a poll's cursor has committed, in a commit that a coordinator's failover could still undo. */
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

  /** Notes that a poll has committed its cursor, which is at or past these offsets. */
  notePolled(offsets: readonly OffsetWithTopicId[], isPending: boolean): void {
    if (isPending) for (const offset of offsets) this.#polled.add(offset);
    else this.noteStored(offsets);
  }

  noteStored(offsets: readonly TopicPartition[]): void {
    const current = this.#current;
    for (const done of offsets) if (current.get(keyOf(done)) === done) current.delete(keyOf(done));
  }

  /**
   * Leaves out the refusals of offsets that a poll has already committed. A cursor also passes transaction markers, so
   * the group may refuse such an offset only because it is past it.
   */
  withoutRepeats(refused: readonly RefusedOffset[], sent: readonly OffsetWithTopicId[]): RefusedOffset[] {
    const repeated = new Set(sent.filter((offset) => this.#polled.has(offset)).map(keyOf));
    return refused.filter((offset) => !repeated.has(keyOf(offset)));
  }

  /**
   * After an unclean election has cut the log, an offset past the cut belongs to a new record, which was not handled.
   */
  rewind(gap: OffsetGap): void {
    const handled = this.#current.get(keyOf(gap));
    if (handled && handled.offset > gap.toOffset)
      this.#offsets.set(keyOf(gap), { ...handled, offset: gap.toOffset });
  }

  /** Drops the unwanted offsets, and returns whether there were any. */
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
