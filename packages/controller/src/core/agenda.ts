import { parseStampedKey, type StoreUpdate, type TopicRecord } from '@highwater/metadata';
import type { Situation } from './reconcile.ts';

/** Which topics are worth another look. One that needed nothing needs nothing until it changes, or a broker does. */
export class Agenda {
  #topics = new Set<string>();
  /** All that the last round's decisions rested on, other than the topics themselves. */
  #premises: string | undefined;

  observe({ snapshot, changes }: Pick<StoreUpdate, 'snapshot' | 'changes'>): void {
    if (snapshot) this.addAll();
    for (const [path] of changes) {
      const key = parseStampedKey(path);
      if (key && 'topic' in key) this.add(key.topic);
      else if (key?.kind !== 'deletion' && key?.kind !== 'directory') this.addAll();
    }
  }

  add(topic: string): void {
    this.#topics.add(topic);
  }

  addAll(): void {
    this.#premises = undefined;
  }

  /** The topics for this round, which starts the next one's list afresh. */
  take(situation: Situation): Iterable<TopicRecord> {
    const { topics } = situation.image;
    const premises = premisesOf(situation);
    const isSame = premises === this.#premises && !situation.restorePreferred;
    const names = this.#topics;
    this.#topics = new Set();
    this.#premises = premises;
    return isSame ? [...names].flatMap((name) => topics.get(name) ?? []) : topics.values();
  }
}

/** How far a broker has read the store changes with every write, and matters only to topics that stay on the agenda. */
function premisesOf({ brokers, reported, recentlyStarted }: Situation): string {
  const views = Array.from(brokers, ([id, view]) => [
    id,
    view.liveness === 'alive'
      ? { ...view.status, sequence: 0, revision: 0, directoryHistory: [] }
      : view.liveness,
  ]);
  return JSON.stringify([views, [...reported], [...recentlyStarted]]);
}
