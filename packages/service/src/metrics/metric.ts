export type Labels = Readonly<Record<string, string>>;

export interface Sample {
  readonly labels: Labels;
  readonly value: number;
  /** Where it differs from the metric's, as for the parts of a histogram. */
  readonly metricName?: string;
}

/** One metric as of one scrape. Nothing is kept between scrapes, so a label goes when its subject does. */
export interface Metric {
  readonly name: string;
  readonly help: string;
  readonly type: 'counter' | 'gauge' | 'histogram';
  readonly values: readonly Sample[];
}

/** It must settle soon, whatever other services do. */
export type Collector = () => Metric[] | Promise<Metric[]>;

/** Each check gives the reason why it fails, if it does. Strangers read it, so it names no path, errno or address. */
export interface Health {
  whyNotReady(): string | undefined;
  /** Asked of a service that is ready: why the next one must not be restarted yet. */
  whyNotInSync?(): string | undefined;
}

/** Where a service's parts show how they are. They keep plain numbers, which are read only at a scrape. */
export interface Metrics {
  readonly health: Health;
  add(collector: Collector): void;
  setHealth(health: Health): void;
  /** In the format that `METRICS_CONTENT_TYPE` names. */
  scrape(isTopicShown?: (topic: string) => boolean): Promise<string>;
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
