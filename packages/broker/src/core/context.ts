import type { BrokerConfig } from '@highwater/config';
import type { Environment } from '@highwater/service';

/** What every part of the broker's core is given. */
export interface BrokerContext extends Environment {
  readonly config: BrokerConfig;
  readonly brokerId: number;
  /** A random id that is new with each start of the broker. It does the job of Kafka's broker epoch. */
  readonly incarnation: string;
}
