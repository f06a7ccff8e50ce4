import { type ClusterTraffic, HighwaterError } from '@highwater/protocol';
import { type BrokerTraffic, counter, type Metric, ReportTraffic } from '@highwater/service';
import type { SharePartitions } from '../queues/leader/share-partitions.ts';
import type { FrontName, MonitoringApi } from './api.ts';
import type { HealthContext } from './cluster-health.ts';
import { clusterMetrics } from './cluster-metrics.ts';
import { QueueMetrics } from './queue-metrics.ts';
import { countOutOfSync, replicaMetrics } from './replica-metrics.ts';
import { RequestCounts } from './requests.ts';

const TRAFFIC_TIMEOUT_MS = 2000;

/** Collects a broker's counters, and answers scrapes and requests for traffic. A scrape calls no other service. */
export class Monitoring implements MonitoringApi {
  readonly #context: HealthContext;
  readonly #sharePartitions: SharePartitions;
  readonly #queues = new QueueMetrics();
  readonly #requests = new RequestCounts();
  #failedLogins = 0;
  #denials = 0;

  /** The constructor adds a route, so it must run before the transport listens. */
  constructor(context: HealthContext, sharePartitions: SharePartitions) {
    this.#sharePartitions = sharePartitions;
    this.#context = context;
    context.transport.handle(ReportTraffic, () => this.#ownTraffic());
    context.metrics?.add(() => this.#collect());
  }

  noteRequest(front: FrontName, name: string, durationMs: number, failed: boolean): void {
    this.#requests.add(front, name, durationMs, failed);
  }

  noteFailedLogin(): void {
    this.#failedLogins++;
  }

  noteDenial(): void {
    this.#denials++;
  }

  async describeTraffic(): Promise<ClusterTraffic> {
    const { router, metadata, clock, brokerId } = this.#context;
    // The time is taken together with the counters, and not after the wait for a silent broker.
    const timeMs = clock.wallMs();
    const own = this.#ownTraffic();
    const others = [...metadata.image.brokers.values()]
      .filter(({ id, live }) => live && id !== brokerId)
      .map(async ({ id }) => {
        const reply = await router.call(id, ReportTraffic, {}, { timeoutMs: TRAFFIC_TIMEOUT_MS });
        // A dead broker's address may have passed to another broker.
        return reply.id === id ? [reply] : [];
      });
    const answered = (await Promise.all(others.map((asking) => asking.catch(() => [])))).flat();
    return { timeMs, brokers: [own, ...answered].sort((a, b) => a.id - b.id) };
  }

  async scrape(isTopicShown?: (topic: string) => boolean): Promise<string> {
    const { metrics } = this.#context;
    if (!metrics) throw new HighwaterError('ROUTE_NOT_FOUND', 'This broker was started without metrics.');
    return metrics.scrape(isTopicShown);
  }

  whyNotInSync(): string | undefined {
    const count = countOutOfSync(this.#context.replicas, this.#context.brokerId);
    return count > 0 ? `Replicas on this broker that have yet to catch up: ${count}.` : undefined;
  }

  #ownTraffic(): BrokerTraffic {
    const { brokerId, incarnation, replicas, metadata } = this.#context;
    return { id: brokerId, incarnation, topics: replicas.traffic.report(metadata.image) };
  }

  #collect(): Metric[] {
    const { metadata, health, replicas, brokerId } = this.#context;
    return [
      ...clusterMetrics(metadata, health),
      ...replicaMetrics(replicas, brokerId, replicas.traffic.report(metadata.image)),
      ...this.#queues.collect(this.#sharePartitions.report(), metadata.image),
      ...this.#requests.collect(),
      counter('highwater_failed_logins_total', 'Logins that failed, on either front.', this.#failedLogins),
      counter('highwater_denials_total', 'Refusals for the lack of a right.', this.#denials),
    ];
  }
}
