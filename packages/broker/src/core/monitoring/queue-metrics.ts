import type { ClusterImage } from '@highwater/metadata';
import { getOrInsert } from '@highwater/runtime';
import { counter, gauge, type Metric } from '@highwater/service';
import type { SharePartitionReport } from '../queues/leader/share-partitions.ts';
import type { QueueTraffic } from '../queues/share-partition/settler.ts';

const STATES = ['waiting', 'delayed', 'locked', 'dead'] as const;
const NO_TRAFFIC: Readonly<QueueTraffic> = {
  delivered: 0,
  accepted: 0,
  released: 0,
  expired: 0,
  deadLettered: 0,
};
const OUTCOMES = Object.keys(NO_TRAFFIC) as (keyof QueueTraffic)[];

/** One queue's partitions of one topic. */
interface Series {
  readonly labels: { readonly queue: string; readonly topic: string };
  readonly traffic: QueueTraffic;
  led: SharePartitionReport[];
}

/**
 * The metrics of the share partitions that this broker leads. A partition's counters end with its leadership, and
 * Prometheus would take a sum that falls for a restart. So this class keeps totals, which only grow.
 */
export class QueueMetrics {
  readonly #series = new Map<string, Series>();
  /** What each partition's counters were at the last scrape. */
  readonly #counted = new WeakMap<QueueTraffic, QueueTraffic>();

  collect(reports: readonly SharePartitionReport[], image: ClusterImage): Metric[] {
    for (const [key, series] of this.#series) {
      series.led = [];
      const [queue, topic] = [image.queues.get(series.labels.queue), image.topics.get(series.labels.topic)];
      if (!queue || !topic || !image.stateTopicOf(queue, topic)) this.#series.delete(key);
    }
    for (const report of reports) this.#add(report);

    const all = [...this.#series.values()];
    const leading = all.filter(({ led }) => led.length > 0);
    const total = (name: string, outcome: keyof QueueTraffic, help: string): Metric =>
      counter(
        name,
        help,
        all.map(({ labels, traffic }) => ({ labels, value: traffic[outcome] })),
      );
    return [
      gauge(
        'highwater_queue_records',
        "A queue's records that are waiting, delayed, locked or dead.",
        leading.flatMap(({ labels, led }) =>
          STATES.map((state) => ({
            labels: { ...labels, state },
            value: led.reduce((sum, report) => sum + report[state], 0),
          })),
        ),
      ),
      gauge(
        'highwater_queue_oldest_age_seconds',
        "The age of a queue's oldest record that is waiting or locked.",
        leading.map(({ labels, led }) => ({
          labels,
          value: led.reduce((oldest, { oldestAgeMs }) => Math.max(oldest, oldestAgeMs ?? 0), 0) / 1000,
        })),
      ),
      total('highwater_queue_delivered_total', 'delivered', 'Records locked for a worker.'),
      total('highwater_queue_accepted_total', 'accepted', 'Records that workers accepted.'),
      total('highwater_queue_released_total', 'released', 'Records that workers released.'),
      total('highwater_queue_expired_total', 'expired', 'Locks on records that ran out.'),
      total('highwater_queue_dead_lettered_total', 'deadLettered', 'Records that became dead letters.'),
    ];
  }

  #add(report: SharePartitionReport): void {
    const { queue, topic, traffic } = report;
    // A topic's name has no space, so the key is unambiguous.
    const series = getOrInsert(this.#series, `${topic} ${queue}`, () => ({
      labels: { queue, topic },
      traffic: { ...NO_TRAFFIC },
      led: [],
    }));
    series.led.push(report);
    const counted = this.#counted.get(traffic) ?? NO_TRAFFIC;
    for (const outcome of OUTCOMES) series.traffic[outcome] += traffic[outcome] - counted[outcome];
    this.#counted.set(traffic, { ...traffic });
  }
}
