import type { Cluster, ServiceId } from '@highwater/testing';

export interface Series {
  name: string;
  labels: Record<string, string>;
  value: number;
}

/** For a cluster with `metrics.listener=127.0.0.1:0`: the port of the service's latest start. */
export function metricsUrlOf(cluster: Cluster, id: ServiceId) {
  const line = cluster.logOf(id).findLast((text) => text.includes('serving metrics'));
  return `http://${/127\.0\.0\.1:\d+/.exec(line)[0]}`;
}

export function parseMetrics(text: string): Series[] {
  return Array.from(text.matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm), ([, name, labels = '', value]) => ({
    name,
    labels: Object.fromEntries(
      Array.from(labels.matchAll(/(\w+)=("(?:[^"\\]|\\.)*")/g), ([, key, quoted]) => [
        key,
        JSON.parse(quoted),
      ]),
    ),
    value: Number(value),
  }));
}

export async function scrape(...urls: string[]) {
  const texts = await Promise.all(
    urls.map(async (url) => {
      const response = await fetch(`${url}/metrics`);
      if (!response.ok) throw new Error(`${url}/metrics got ${response.status}: ${await response.text()}`);
      return response.text();
    }),
  );
  const all = texts.flatMap(parseMetrics);
  const values = (name: string, labels: Record<string, string> = {}) =>
    all
      .filter(
        (series) =>
          series.name === name && Object.entries(labels).every(([key, text]) => series.labels[key] === text),
      )
      .map(({ value }) => value);
  const sum = (...query: Parameters<typeof values>) => values(...query).reduce((a, b) => a + b, 0);
  return { all, texts, values, sum };
}
