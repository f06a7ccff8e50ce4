import type { TopicRecord } from '@highwater/metadata';
import { type Endpoint, liveEndpoints } from './endpoints.ts';
import type { RequestContext } from './handler.ts';

/** Tells a client that asked the wrong broker where to go, which saves it a Metadata request (KIP-951). */
export class LeaderHints {
  readonly #context: RequestContext;
  #leaders: Set<number> | undefined;

  constructor(context: RequestContext) {
    this.#context = context;
  }

  for(
    refusal: string,
    topic: TopicRecord | undefined,
    partition: number,
  ): { leaderId: number; leaderEpoch: number } | undefined {
    if (!topic || (refusal !== 'NOT_LEADER_OR_FOLLOWER' && refusal !== 'FENCED_LEADER_EPOCH'))
      return undefined;
    const state = this.#context.broker.metadata.image.partition(topic, partition);
    if (!state || state.leader === null) return undefined;
    this.#leaders ??= new Set();
    this.#leaders.add(state.leader);
    return { leaderId: state.leader, leaderEpoch: state.leader_epoch };
  }

  /** The addresses of the leaders that the hints have named so far. */
  endpoints(): Endpoint[] | undefined {
    const leaders = this.#leaders;
    return leaders && liveEndpoints(this.#context).filter(({ nodeId }) => leaders.has(nodeId));
  }
}
