import { type Collector, gauge, type Health, type Metric } from './metric.ts';

/** The registry of a service's metrics and health checks. Its parts keep plain numbers, which are read at a scrape. */
export class ServiceMetrics {
  health: Health = { whyNotReady: () => 'The service is starting.' };
  readonly #collectors: Collector[] = [];
  #scraping: Promise<{ metrics: Metric[]; text: string }> | undefined;

  constructor(role: string) {
    this.add(() => [
      gauge('highwater_ready', 'Whether /health/ready succeeds.', [
        { labels: { role }, value: Number(this.health.whyNotReady() === undefined) },
      ]),
    ]);
  }

  add(collector: Collector): void {
    this.#collectors.push(collector);
  }

  setHealth(health: Health): void {
    this.health = health;
  }

  /**
   * Resolves to text in the format that `METRICS_CONTENT_TYPE` names. Callers that overlap share one scrape, so that
   * many of them cost no more than one.
   */
  async scrape(isTopicShown?: (topic: string) => boolean): Promise<string> {
    this.#scraping ??= this.#scrape().finally(() => {
      this.#scraping = undefined;
    });
    const { metrics, text } = await this.#scraping;
    if (!isTopicShown) return text;
    const shown = metrics.map((metric) => ({
      ...metric,
      values: metric.values.filter(({ labels: { topic } }) => topic === undefined || isTopicShown(topic)),
    }));
    const isWhole = shown.every(({ values }, index) => values.length === metrics[index]?.values.length);
    return isWhole ? text : render(shown);
  }

  async #scrape(): Promise<{ metrics: Metric[]; text: string }> {
    const metrics = (await Promise.all(this.#collectors.map((collect) => collect()))).flat();
    return { metrics, text: await render(metrics) };
  }
}

/**
 * prom-client is loaded at the first scrape, so that a process which nobody scrapes saves its memory and start
 * time.
 */
async function render(metrics: readonly Metric[]): Promise<string> {
  return (await import('./prometheus.ts')).render(metrics);
}
