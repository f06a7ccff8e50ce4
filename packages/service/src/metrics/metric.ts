export type Labels = Readonly<Record<string, string>>;

export interface Sample {
  readonly labels: Labels;
  readonly value: number;
  /** The sample's own name if it differs from the metric's, as in a histogram's `_bucket`, `_sum` and `_count`. */
  readonly metricName?: string;
}

/** One metric at one scrape. Nothing is kept between scrapes, so a deleted topic's samples vanish with it. */
export interface Metric {
  readonly name: string;
  readonly help: string;
  readonly type: 'counter' | 'gauge' | 'histogram';
  readonly values: readonly Sample[];
}

/** Reads metrics at a scrape. A collector must return soon, even when other services do not answer. */
export type Collector = () => Metric[] | Promise<Metric[]>;

/**
 * Each check returns why it fails, or undefined. The reason is served with no login, so it names no path, errno or
 * address.
 */
export interface Health {
  whyNotReady(): string | undefined;
  /** Why a rolling restart must not go on to the next service yet. Only a ready service is asked. */
  whyNotInSync?(): string | undefined;
}

export const METRICS_CONTENT_TYPE = 'text/plain; version=0.0.4; charset=utf-8';

type Values = number | boolean | readonly Sample[];

export function gauge(name: string, help: string, values: Values): Metric {
  return { name, help, type: 'gauge', values: toSamples(values) };
}

export function counter(name: string, help: string, values: Values): Metric {
  return { name, help, type: 'counter', values: toSamples(values) };
}

function toSamples(values: Values): readonly Sample[] {
  return typeof values === 'object' ? values : [{ labels: {}, value: Number(values) }];
}
