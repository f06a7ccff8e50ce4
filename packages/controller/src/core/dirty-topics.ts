import { parseStampedKey, type StoreUpdate, type TopicRecord } from '@highwater/metadata';
import type { RoundInput } from './views.ts';

/**
 * Tracks which topics the next round must look at, so that a round in a quiet cluster costs little. A topic that
 * needed no change is skipped until one of its records changes, or a broker does.
 */
export class DirtyTopics {
  #topics = new Set<string>();
  /** Everything that the last round's decisions rested on, other than the topics themselves. */
  #fingerprint: string | undefined;

  observe({ snapshot, changes }: Pick<StoreUpdate, 'snapshot' | 'changes'>): void {
    if (snapshot) this.addAll();
    for (const [path] of changes) {
      const key = parseStampedKey(path);
      if (key && 'topic' in key) this.add(key.topic);
      else if (key?.kind !== 'deletion' && key?.kind !== 'directory' && key?.kind !== 'queue') this.addAll();
    }
  }

  add(topic: string): void {
    this.#topics.add(topic);
  }

  addAll(): void {
    this.#fingerprint = undefined;
  }

  /** Returns the topics for this round, and starts an empty list for the next. */
  take(round: RoundInput): Iterable<TopicRecord> {
    const { image } = round;
    const fingerprint = fingerprintOf(round);
    const isSame = fingerprint === this.#fingerprint && !round.restorePreferred;
    const names = this.#topics;
    this.#topics = new Set();
    this.#fingerprint = fingerprint;
    if (!isSame) return image.topics.values();
    const topics = [...names].flatMap((name) => image.topics.get(name) ?? []);
    // A state topic follows its source, so it is looked at whenever that is.
    return new Set([...topics, ...topics.flatMap((topic) => image.stateTopicsFor(topic))]);
  }
}

/**
 * Leaves out how far each broker has read the store. That changes with every write, and matters only to partitions
 * that wait for it, whose topics `reconcilePartitions` marks dirty in every round.
 */
function fingerprintOf({ brokers, reported, recentlyStarted }: RoundInput): string {
  const views = Array.from(brokers, ([id, view]) => [
    id,
    view.liveness === 'alive'
      ? { ...view.status, sequence: 0, revision: 0, directoryHistory: [] }
      : view.liveness,
  ]);
  return JSON.stringify([views, [...reported], [...recentlyStarted]]);
}
