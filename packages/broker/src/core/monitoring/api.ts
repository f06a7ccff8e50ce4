import type { ClusterTraffic } from '@highwater/protocol';

export type FrontName = 'http' | 'kafka';

/** What the two fronts report to the broker's monitoring, and what they can ask of it. */
export interface MonitoringApi {
  /**
   * Counts a request. `name` is a route's `operationId` or a Kafka API's name, and never a client's own text. `failed`
   * means that the cluster could not serve the request, so a client's mistake is no failure.
   */
  noteRequest(front: FrontName, name: string, durationMs: number, failed: boolean): void;
  noteFailedLogin(): void;
  /** Counts an operation that was refused because the caller lacks a right. */
  noteDenial(): void;

  describeTraffic(): Promise<ClusterTraffic>;
  /** This process's metrics, in Prometheus's text format. */
  scrape(isTopicShown?: (topic: string) => boolean): Promise<string>;
}
