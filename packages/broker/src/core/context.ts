import type { BrokerConfig } from '@highwater/config';
import type { SchemaEngine } from '@highwater/schemas';
import type { Environment } from '@highwater/service';

export interface BrokerEnvironment extends Environment {
  readonly schemaEngine: SchemaEngine;
}

/** What every part of the broker's core is given. */
export interface BrokerContext extends BrokerEnvironment {
  readonly config: BrokerConfig;
  readonly brokerId: number;
  /** A random id that is new with each start of the broker. It does the job of Kafka's broker epoch. */
  readonly incarnation: string;
}
