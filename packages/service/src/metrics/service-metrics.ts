import { type Collector, gauge, type Health, type Metrics } from './metric.ts';

/** One process's metrics and health. */
export class ServiceMetrics implements Metrics {
  health: Health = { whyNotReady: () => 'The service is starting.' };
  readonly #collectors: Collector[];
  #scraping: Promise<string> | undefined;

  constructor(role: string) {
    this.#collectors = [
      () => [
        gauge('highwater_ready', 'Whether /health/ready succeeds.', [
          { labels: { role }, value: Number(this.health.whyNotReady() === undefined) },
        ]),
      ],
    ];
  }

  add(collector: Collector): void {
    this.#collectors.push(collector);
  }

  setHealth(health: Health): void {
    this.health = health;
  }

  /** Callers that overlap share one scrape, so that many of them cost no more than one. */
  scrape(): Promise<string> {
    this.#scraping ??= this.#scrape().finally(() => {
      this.#scraping = undefined;
    });
    return this.#scraping;
  }

  async #scrape(): Promise<string> {
    // Loaded here, so that a process which nobody scrapes pays neither the memory nor the start time.
    const { render } = await import('./prometheus.ts');
    const collected = await Promise.all(this.#collectors.map((collect) => collect()));
    return render(collected.flat());
  }
}
