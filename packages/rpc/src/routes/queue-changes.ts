// The controller's routes for queues. Both are safe to send again after a lost reply.

import type { Route } from '../transport/contract.ts';
import type { ChangeReply, TopicRef } from './controller.ts';

export interface AlterQueueRequest {
  readonly name: string;
  /** The id that the queue gets if it does not exist. If a queue of this id was deleted, nothing changes. */
  readonly newId: string;
  /**
   * The front that asks. A queue that the HTTP front creates gets `share.auto.offset.reset=earliest`. Where that
   * setting is absent, a new topic starts at its earliest record for the HTTP front, and at its latest for Kafka's.
   */
  readonly front: 'http' | 'kafka';
  readonly setConfig?: Readonly<Record<string, string>> | undefined;
  readonly resetConfig?: readonly string[] | 'all' | undefined;
  /** The topics that the queue must read from now on, besides those that it reads already. */
  readonly topics?: readonly TopicRef[] | undefined;
  readonly validateOnly?: boolean | undefined;
  /** Whether the asking broker's `log.cleanup.policy` compacts the topics that have no policy of their own. */
  readonly compactsByDefault?: boolean;
}

/** Creates a queue if it is missing, changes its settings, and creates a state topic for each new topic. */
export const AlterQueue: Route<AlterQueueRequest, ChangeReply> = { name: 'alter-queue' };

export interface DeleteQueueRequest {
  readonly name: string;
  readonly id: string;
  /** Deletes only the state topics with these ids, and keeps the queue. */
  readonly stateTopicIds?: readonly string[] | undefined;
}

export const DeleteQueue: Route<DeleteQueueRequest, ChangeReply> = { name: 'delete-queue' };
