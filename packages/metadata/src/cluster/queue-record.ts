import type { Stamp } from './records.ts';

/** A queue's identity and settings. Kafka calls a queue a share group (KIP-932). */
export interface QueueRecord extends Stamp {
  readonly name: string;
  /** Tells the queue from an earlier one of the same name. */
  readonly id: string;
  readonly config: Readonly<Record<string, string>>;
  /** The record of a deleted queue stays, so that a recovery of the store cannot bring the queue back. */
  readonly deleted?: true | undefined;
}
