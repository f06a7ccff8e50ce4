import type { Route } from '@highwater/rpc';

/** What one broker has received and served of a topic as a leader, since the broker started. */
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

/** Asks a broker for its traffic counters. */
export const ReportTraffic: Route<object, BrokerTraffic> = { name: 'report-traffic' };
