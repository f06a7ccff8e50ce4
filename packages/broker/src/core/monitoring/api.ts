import type { BrokerTraffic } from '@highwater/service';

export type FrontName = 'http' | 'kafka';

export interface ClusterTraffic {
  readonly timeMs: number;
  /** In order of id. Those that are down, or do not answer in time, are left out. */
  readonly brokers: BrokerTraffic[];
}

export interface MonitoringApi {
  /**
   * The name is a route's `operationId` or a Kafka API's name, and never a client's own text.
   * A request has failed when the cluster could not serve it, which a client's mistake is not.
   */
  noteRequest(front: FrontName, name: string, durationMs: number, failed: boolean): void;
  noteFailedLogin(): void;
  /** Something was refused for the lack of a right. */
  noteDenial(): void;

  describeTraffic(): Promise<ClusterTraffic>;
  /** This process's metrics, in Prometheus's text format. */
  scrape(isTopicShown?: (topic: string) => boolean): Promise<string>;
}
