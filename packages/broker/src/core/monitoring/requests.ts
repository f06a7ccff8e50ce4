import { counter, Durations, histogram, type Labels, type Metric } from '@highwater/service';
import type { FrontName } from './api.ts';

/**
 * Neither front has this many kinds of request. The limit only guards against a client's text being passed as a name.
 */
const MAX_NAMES = 128;

interface Series {
  readonly labels: Labels;
  readonly durations: Durations;
  failures: number;
}

/** Counts and times the requests that the two fronts have answered, like Kafka's `RequestMetrics`. */
export class RequestCounts {
  readonly #series: Record<FrontName, Map<string, Series>> = { http: new Map(), kafka: new Map() };

  add(front: FrontName, name: string, durationMs: number, failed: boolean): void {
    const series = this.#series[front].get(name) ?? this.#open(front, name);
    series.durations.add(durationMs);
    if (failed) series.failures++;
  }

  collect(): Metric[] {
    const all = [...this.#series.http.values(), ...this.#series.kafka.values()];
    return [
      histogram('highwater_request_duration_seconds', 'The time to answer a client, waits included.', all),
      counter(
        'highwater_request_failures_total',
        'Requests that the broker could not serve.',
        all.map(({ labels, failures }) => ({ labels, value: failures })),
      ),
    ];
  }

  #open(front: FrontName, name: string): Series {
    const known = this.#series[front];
    const api = known.size < MAX_NAMES ? name : 'other';
    const series = known.get(api) ?? { labels: { front, api }, durations: new Durations(), failures: 0 };
    known.set(api, series);
    return series;
  }
}
