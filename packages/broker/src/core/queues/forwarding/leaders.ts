import type { PartitionState } from '@highwater/metadata';
import { type Failure, HighwaterError } from '@highwater/protocol';
import type { PartitionKey, Route } from '@highwater/rpc';
import { ELECTING, HOPELESS_GRACE_MS } from '../../forwarding/router.ts';
import { isTransient } from '../../membership/active-link.ts';
import type { QueueContext } from '../context.ts';
import type { CallLeader } from '../leader/routes.ts';
import type { ShareTarget } from '../subscriptions.ts';

/** How many calls a request about a whole queue makes at once. */
export const CONCURRENT_CALLS = 32;
export const REPLY_TIMEOUT_MS = 10_000;
/** A worker may come from a broker whose metadata is ahead of this one's. */
export const METADATA_WAIT_MS = 1000;

/** What the parts that take a worker's requests to the leaders are given. */
export interface ForwardingContext extends QueueContext {
  readonly callLeader: CallLeader;
}

export function unknownQueue(name: string): HighwaterError {
  return new HighwaterError('GROUP_ID_NOT_FOUND', `Queue ${JSON.stringify(name)} does not exist.`);
}

/** Makes one attempt, which fails as soon as the partition has another leader epoch. */
export async function askLeaderOnce<Request extends object, Reply extends object>(
  { router, callLeader }: ForwardingContext,
  { id }: ShareTarget,
  route: Route<Request, Reply>,
  request: Request,
): Promise<Reply> {
  const state = router.stateOf(id);
  const leader = state?.leader ?? null;
  const reply =
    leader !== null &&
    (await router.whileLeads(
      id,
      state as PartitionState,
      callLeader(leader, route, request, REPLY_TIMEOUT_MS),
    ));
  if (!reply) throw HighwaterError.from(ELECTING);
  return reply;
}

/** Tries again through a failover. It resolves to undefined if the queue has stopped reading the partition. */
export async function askLeader<Request extends { readonly key: PartitionKey }, Reply extends object>(
  context: ForwardingContext,
  target: ShareTarget,
  route: Route<Request, Reply>,
  request: Request,
): Promise<Reply | undefined> {
  const { clock, config, router, subscriptions } = context;
  const startMs = clock.monotonicMs();
  for (let attempt = 0; subscriptions.find(target.key); attempt++) {
    try {
      return await askLeaderOnce(context, target, route, request);
    } catch (error) {
      if (!isTransient(error)) throw error;
      if (!subscriptions.find(target.key)) break;
      const waitedMs = clock.monotonicMs() - startMs;
      const hopeless = waitedMs >= HOPELESS_GRACE_MS ? whyHopeless(context, target) : undefined;
      if (hopeless) throw HighwaterError.from(hopeless);
      if (waitedMs >= config['request.timeout.ms']) throw error;
    }
    await router.backOff(attempt);
  }
  return undefined;
}

/** Why the share partition cannot serve until a broker returns. Undefined if a short wait may help. */
export function whyHopeless(
  { router, subscriptions }: QueueContext,
  { id, key }: ShareTarget,
): Failure | undefined {
  const stateTopic = subscriptions.find(key)?.stateTopic;
  if (!stateTopic) return undefined;
  const stateId = { topic: stateTopic.name, topicId: stateTopic.id, partition: id.partition };
  const isStateHopeless = router.whyHopeless(stateId, true);
  // Users know the topic that they read, and it is usually on the same brokers as the state.
  return router.whyHopeless(id, isStateHopeless !== undefined) ?? isStateHopeless;
}
