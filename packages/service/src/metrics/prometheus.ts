import { collectDefaultMetrics, type Metric as PromMetric, Registry } from 'prom-client';
import type { Metric } from './metric.ts';

const processMetrics = new Registry();
collectDefaultMetrics({ register: processMetrics });
// These are deprecated copies of other gauges, and their `_total` suffix makes them look like counters.
for (const kind of ['handles', 'requests', 'resources'])
  processMetrics.removeSingleMetric(`nodejs_active_${kind}_total`);

/** Renders the given metrics as Prometheus text, followed by those of the Node.js process. */
export function render(metrics: readonly Metric[]): Promise<string> {
  const own = new Registry();
  // prom-client's classes cannot take a histogram that is already counted, and its registry needs only `get`.
  for (const metric of metrics)
    own.registerMetric({ name: metric.name, get: () => metric } as unknown as PromMetric);
  return Registry.merge([own, processMetrics]).metrics();
}
