import type { TopicTraffic } from '@highwater/service';
import type { LocalMetadata } from '../membership/local-metadata.ts';
import type { Replica } from '../partition/replica.ts';
import type { ReplicaManager } from '../partition/replica-manager.ts';

interface Tally {
  recordsIn: number;
  bytesIn: number;
  bytesOut: number;
}

/** What each replica has done since its broker's ledger last looked. */
const recent = new WeakMap<Replica, Tally>();

export function countWrite(replica: Replica, recordCount: number, sizeBytes: number): void {
  const tally = tallyOf(recent, replica);
  tally.recordsIn += recordCount;
  tally.bytesIn += sizeBytes;
}

export function countRead(replica: Replica, sizeBytes: number): void {
  if (sizeBytes > 0) tallyOf(recent, replica).bytesOut += sizeBytes;
}

/** One broker's totals by topic, which outlive a replica that moves away and end with the topic. */
export class TrafficLedger {
  readonly #metadata: LocalMetadata;
  readonly #replicas: ReplicaManager;
  /** By the topic's id. */
  readonly #totals = new Map<string, Tally>();

  /** Before the replicas start, so that it hears of a change while those that the change removes are there. */
  constructor(metadata: LocalMetadata, replicas: ReplicaManager) {
    this.#metadata = metadata;
    this.#replicas = replicas;
    metadata.listen(() => this.#gather());
  }

  /** A topic with a replica here is listed from the start, so that its first records show as an increase. */
  report(): TopicTraffic[] {
    this.#gather();
    for (const { id } of this.#replicas.all()) tallyOf(this.#totals, id.topicId);
    return this.#metadata.image.userTopics
      .flatMap(({ id, name }) => {
        const total = this.#totals.get(id);
        return total ? [{ topic: name, ...total }] : [];
      })
      .sort((a, b) => (a.topic < b.topic ? -1 : 1));
  }

  #gather(): void {
    for (const replica of this.#replicas.all()) {
      const tally = recent.get(replica);
      if (!tally) continue;
      recent.delete(replica);
      const total = tallyOf(this.#totals, replica.id.topicId);
      total.recordsIn += tally.recordsIn;
      total.bytesIn += tally.bytesIn;
      total.bytesOut += tally.bytesOut;
    }
    const { deletions } = this.#metadata.image;
    for (const topicId of this.#totals.keys()) if (deletions.has(topicId)) this.#totals.delete(topicId);
  }
}

function tallyOf<Key>(
  tallies: { get(key: Key): Tally | undefined; set(key: Key, tally: Tally): unknown },
  key: Key,
): Tally {
  let tally = tallies.get(key);
  if (!tally) {
    tally = { recordsIn: 0, bytesIn: 0, bytesOut: 0 };
    tallies.set(key, tally);
  }
  return tally;
}
