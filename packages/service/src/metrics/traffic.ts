import type { Route } from '@highwater/rpc';

/** What one broker has taken and served as a leader, since its start. */
export interface TopicTraffic {
  readonly topic: string;
  readonly recordsIn: number;
  readonly bytesIn: number;
  readonly bytesOut: number;
}

export interface BrokerTraffic {
  readonly id: number;
  readonly incarnation: string;
  readonly topics: TopicTraffic[];
}

export const ReportTraffic: Route<object, BrokerTraffic> = { name: 'report-traffic' };
