import { collectDefaultMetrics, type Metric as PromMetric, Registry } from 'prom-client';
import type { Metric } from './metric.ts';

const processMetrics = new Registry();
collectDefaultMetrics({ register: processMetrics });
// Deprecated copies of other gauges, whose names pass for counters.
for (const kind of ['handles', 'requests', 'resources'])
  processMetrics.removeSingleMetric(`nodejs_active_${kind}_total`);

/** The given metrics, then those of the process. */
export function render(metrics: readonly Metric[]): Promise<string> {
  const own = new Registry();
  // The library's own classes cannot take a histogram that is already counted, and a registry needs only `get`.
  for (const metric of metrics)
    own.registerMetric({ name: metric.name, get: () => metric } as unknown as PromMetric);
  return Registry.merge([own, processMetrics]).metrics();
}
