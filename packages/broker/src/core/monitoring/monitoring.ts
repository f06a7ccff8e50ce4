import type { ConsumerApi } from '../consumer-api.ts';
import type { GroupContext } from '../groups/context.ts';
import type { Membership } from '../membership/membership.ts';
import type { ReplicaManager } from '../replication/replica-manager.ts';

export interface MonitoringContext extends GroupContext {
  readonly replicas: ReplicaManager;
  readonly membership: Membership;
  readonly consumers: ConsumerApi;
}

export class Monitoring {
  readonly context: MonitoringContext;

  constructor(context: MonitoringContext) {
    this.context = context;
  }
}
