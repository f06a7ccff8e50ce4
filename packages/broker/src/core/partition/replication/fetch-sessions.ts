import { hostsOf } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import type {
  Channel,
  ChannelListener,
  FetchSessionParams,
  PartitionKey,
  ReplicaFetchReply,
  ReplicaFetchRequest,
} from '@highwater/rpc';
import type { PartitionContext } from '../context.ts';
import type { FollowerNews } from '../leader/leadership.ts';
import type { Replica } from '../replica.ts';
import { CopyThrottle } from './copy-throttle.ts';
import { FetchSession, type SessionHost } from './fetch-session.ts';

/** The leader's end of replication: one `FetchSession` for each broker that follows this one. */
export class FetchSessions {
  readonly #host: SessionHost;
  /**
   * The sessions by follower. A session stays after its channel has closed, since what the follower reported still
   * holds.
   */
  readonly #sessions = new Map<number, FetchSession>();

  constructor(context: PartitionContext, replicas: ReadonlyMap<PartitionKey, Replica>) {
    this.#host = { context, replicas, throttle: new CopyThrottle(context, 'leader') };
  }

  accept(channel: Channel<ReplicaFetchReply>): ChannelListener<ReplicaFetchRequest> {
    let session: FetchSession | undefined;
    return {
      onMessage: (request) => {
        session ??= this.#begin(channel, request.params);
        session.receive(request);
      },
      onClose: () => session?.stopReplying(),
    };
  }

  /** Takes up the positions that followers sent before this broker knew that it leads them. */
  onLead({ key, state }: Replica): void {
    for (const id of hostsOf(state)) this.#sessions.get(id)?.onLead(key);
  }

  notify({ key, state }: Replica, news: FollowerNews): void {
    for (const id of hostsOf(state)) this.#sessions.get(id)?.notify(key, news);
  }

  #begin(channel: Channel<ReplicaFetchReply>, params: FetchSessionParams | undefined): FetchSession {
    const known = params && this.#sessions.get(params.follower);
    if (!params || (known?.incarnation === params.incarnation && known.params.session >= params.session))
      throw new HighwaterError('FETCH_SESSION_ID_NOT_FOUND', 'The fetch does not begin a new session.');
    known?.end();
    const session = new FetchSession(this.#host, channel, params);
    this.#sessions.set(params.follower, session);
    return session;
  }
}
