import type { BrokerConfig, ConfigDetails } from '@highwater/config';
import type { Api, RequestOf, ResponseInput } from '@highwater/protocol/kafka';
import type { Clock, CpuThrottle, Logger, Random } from '@highwater/runtime';
import type { AccessControl } from '../access/access-control.ts';
import type { KafkaBrokerApi, RefusedBatches, ReplyReservation } from '../core/kafka-api.ts';
import type { Login } from './access/login.ts';
import type { CommitOrder } from './groups/commit-order.ts';
import type { ShareSessions } from './share-groups/share-sessions.ts';
import type { TopicDirectory } from './topic-directory.ts';
import type { SeenTransactions } from './transactions/seen-transactions.ts';

/** What is the same for every request. */
export interface FrontContext {
  readonly broker: KafkaBrokerApi;
  readonly access: AccessControl;
  readonly topics: TopicDirectory;
  readonly shareSessions: ShareSessions;
  readonly refusedBatches: RefusedBatches;
  readonly cpuThrottle: CpuThrottle;
  readonly config: BrokerConfig;
  readonly configDetails: ConfigDetails;
  readonly clock: Clock;
  readonly random: Random;
  readonly logger: Logger;
  readonly handlers: ReadonlyMap<number, Handler>;
}

export interface RequestContext extends FrontContext {
  readonly listenerName: string;
  /** The client's IP address. */
  readonly clientHost: string;
  readonly login: Login;
  readonly clientId: string;
  readonly version: number;
  /**
   * Aborts when the client leaves or the broker stops: stop waiting, and answer. It lasts as long as
   * the connection, so remove any listener.
   */
  readonly signal: AbortSignal;
  readonly replyMemory: ReplyReservation;
  readonly commitOrder: CommitOrder;
  readonly seenTransactions: SeenTransactions;
}

export const NO_REPLY = Symbol('no reply');
/** Closes the connection once the earlier replies are sent, which makes a client look for another broker. */
export const HANG_UP = Symbol('hang up');

/** The request has had its effect, so the next pipelined one may start before this one is answered. */
export class LateReply<Body> {
  readonly body: Promise<Body>;

  constructor(body: Promise<Body>) {
    this.body = body;
  }
}

export type Answer<Body = object> =
  Body | LateReply<Body | typeof NO_REPLY> | typeof NO_REPLY | typeof HANG_UP;

export interface Handler<A extends Api = Api> {
  readonly api: A;
  /** Whether a request of this API may start while earlier requests on its connection await a `LateReply`. */
  readonly pipelined?: boolean;
  /** For the metrics: whether the reply says that the cluster could not serve the request. */
  hasFailed?(reply: ResponseInput<A>): boolean;
  /** Refusals are error codes in the reply. Throwing is a fault: it is logged, and closes the connection. */
  handle(
    request: RequestOf<A>,
    context: RequestContext,
  ): Answer<ResponseInput<A>> | Promise<Answer<ResponseInput<A>>>;
}

/** A handler is served once `handlers/index.ts` exports it. CONTRIBUTING.md has the steps for adding a Kafka API. */
export function defineHandler<A extends Api>(handler: Handler<A>): Handler {
  return handler as unknown as Handler;
}
