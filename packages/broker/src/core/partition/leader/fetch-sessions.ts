import { hostsOf } from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import type {
  Channel,
  ChannelListener,
  FetchSessionTerms,
  PartitionKey,
  ReplicaFetchReply,
  ReplicaFetchRequest,
} from '@highwater/rpc';
import type { BrokerContext } from '../../context.ts';
import type { CopyThrottle } from '../copy-throttle.ts';
import type { Replica } from '../replica.ts';
import { FetchSession, type SessionHost } from './fetch-session.ts';

/** The leader's end of replication: one session for each follower. */
export class FetchSessions {
  readonly #host: SessionHost;
  /** A session stays here after its channel has closed, since what its follower reported still holds. */
  readonly #sessions = new Map<number, FetchSession>();

  constructor(context: BrokerContext, replicas: ReadonlyMap<PartitionKey, Replica>, throttle: CopyThrottle) {
    this.#host = { context, replicas, throttle };
  }

  accept(channel: Channel<ReplicaFetchReply>): ChannelListener<ReplicaFetchRequest> {
    let session: FetchSession | undefined;
    return {
      onMessage: (request) => {
        session ??= this.#begin(channel, request.terms);
        session.receive(request);
      },
      onClose: () => session?.stopReplying(),
    };
  }

  /** The replica has just begun to lead. */
  admitWaiting({ key, state }: Replica): void {
    for (const id of hostsOf(state)) this.#sessions.get(id)?.admitWaiting(key);
  }

  announce({ key, state }: Replica, news: 'records' | 'high-watermark'): void {
    for (const id of hostsOf(state)) this.#sessions.get(id)?.announce(key, news);
  }

  #begin(channel: Channel<ReplicaFetchReply>, terms: FetchSessionTerms | undefined): FetchSession {
    const known = terms && this.#sessions.get(terms.follower);
    if (!terms || (known?.incarnation === terms.incarnation && known.number >= terms.session))
      throw new HighwaterError('FETCH_SESSION_ID_NOT_FOUND', 'The fetch does not begin a new session.');
    known?.end();
    const session = new FetchSession(this.#host, channel, terms);
    this.#sessions.set(terms.follower, session);
    return session;
  }
}
