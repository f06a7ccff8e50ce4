import type { Labels, Metric, Sample } from './metric.ts';

const BOUNDS_MS = [0.5, 1, 2.5, 5, 10, 25, 50, 100, 250, 500, 1000, 2500, 10_000, Number.POSITIVE_INFINITY];

/** A histogram of durations, which is cheap enough to update on every request. */
export class Durations {
  readonly #counts = new Float64Array(BOUNDS_MS.length);
  #sumMs = 0;

  add(durationMs: number): void {
    let index = 0;
    while (durationMs > (BOUNDS_MS[index] as number)) index++;
    this.#counts[index] = (this.#counts[index] as number) + 1;
    this.#sumMs += durationMs;
  }

  /** Returns Prometheus's samples: times are in seconds, and each bucket includes the buckets before it. */
  samples(name: string, labels: Labels): Sample[] {
    let count = 0;
    const buckets = BOUNDS_MS.map((boundMs, index) => {
      count += this.#counts[index] as number;
      const le = Number.isFinite(boundMs) ? `${boundMs / 1000}` : '+Inf';
      return { metricName: `${name}_bucket`, labels: { ...labels, le }, value: count };
    });
    return [
      ...buckets,
      { metricName: `${name}_sum`, labels, value: this.#sumMs / 1000 },
      { metricName: `${name}_count`, labels, value: count },
    ];
  }
}

export function histogram(
  name: string,
  help: string,
  series: readonly { readonly labels?: Labels; readonly durations: Durations }[],
): Metric {
  const values = series.flatMap(({ labels = {}, durations }) => durations.samples(name, labels));
  return { name, help, type: 'histogram', values };
}
