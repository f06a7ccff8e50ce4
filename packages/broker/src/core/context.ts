import type { BrokerConfig } from '@highwater/config';
import type { Environment } from '@highwater/service';

/** What every part of the broker's core is given. */
export interface BrokerContext extends Environment {
  readonly config: BrokerConfig;
  readonly brokerId: number;
  /** Random, and new with each start. */
  readonly incarnation: string;
}
