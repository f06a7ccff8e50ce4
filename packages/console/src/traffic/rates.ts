import type { ClusterTraffic } from '@highwater/protocol/http';
import { MAX_GAP_MS } from '../state/history.ts';

/** This limit bounds the memory of a sample. */
export const MAX_TOPICS_PER_SAMPLE = 200;

export type Flow = Record<(typeof AMOUNTS)[number], number>;

/** Amounts per second. */
export interface Rates {
  readonly total: Flow;
  readonly brokers: ReadonlyMap<number, Flow>;
  /** The busiest topic comes first, and idle topics are left out. */
  readonly topics: ReadonlyMap<string, Flow>;
  /** Whether some busy topics were left out. */
  readonly partial: boolean;
}

const AMOUNTS = ['recordsIn', 'bytesIn', 'bytesOut'] as const;

const idle = (): Flow => ({ recordsIn: 0, bytesIn: 0, bytesOut: 0 });
const volume = ({ bytesIn, bytesOut }: Flow): number => bytesIn + bytesOut;

/**
 * Works out rates from two readings of the counters. Returns null if they are too far apart to describe the present.
 */
export function ratesBetween(before: ClusterTraffic, after: ClusterTraffic): Rates | null {
  const elapsedMs = after.timeMs - before.timeMs;
  if (elapsedMs <= 0 || elapsedMs > MAX_GAP_MS) return null;
  const total = idle();
  const brokers = new Map<number, Flow>();
  const topics = new Map<string, Flow>();
  for (const broker of after.brokers) {
    // A broker that was missing, or has restarted, has no counts to compare with.
    const earlier = before.brokers.find(
      ({ id, incarnation }) => id === broker.id && incarnation === broker.incarnation,
    );
    if (!earlier) continue;
    const counted = new Map(earlier.topics.map((counts) => [counts.topic, counts]));
    const ofBroker = idle();
    brokers.set(broker.id, ofBroker);
    for (const counts of broker.topics) {
      const ofTopic = topics.get(counts.topic) ?? idle();
      for (const amount of AMOUNTS) {
        const growth = counts[amount] - (counted.get(counts.topic)?.[amount] ?? 0);
        // A topic that was deleted and created again counts from zero.
        const rate = ((growth < 0 ? counts[amount] : growth) * 1000) / elapsedMs;
        for (const flow of [total, ofBroker, ofTopic]) flow[amount] += rate;
      }
      if (volume(ofTopic) > 0) topics.set(counts.topic, ofTopic);
    }
  }
  const busiest = [...topics].sort(([, a], [, b]) => volume(b) - volume(a)).slice(0, MAX_TOPICS_PER_SAMPLE);
  return { total, brokers, topics: new Map(busiest), partial: busiest.length < topics.size };
}

/** Returns a topic's rates, or undefined if they are not known. */
export function flowOf(rates: Rates | null | undefined, topic: string): Flow | undefined {
  return rates?.topics.get(topic) ?? (rates && !rates.partial ? idle() : undefined);
}
