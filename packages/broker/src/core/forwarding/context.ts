import type { BrokerContext } from '../context.ts';
import type { ActiveLink } from '../membership/active-link.ts';
import type { LocalMetadata } from '../membership/local-metadata.ts';
import type { ReplicaManager } from '../partition/replica-manager.ts';
import type { Router } from './router.ts';

/** What the parts of a broker that answer for the whole cluster are given. */
export interface ClusterContext extends BrokerContext {
  readonly metadata: LocalMetadata;
  readonly replicas: ReplicaManager;
  readonly router: Router;
  readonly controller: ActiveLink;
  readonly coordinator: ActiveLink;
}

/** Wraps a function so that it runs only once the broker has joined its cluster, and so has current metadata. */
export type OnceJoined = <Args extends unknown[], Result>(
  work: (...args: Args) => Promise<Result>,
) => (...args: Args) => Promise<Result>;
