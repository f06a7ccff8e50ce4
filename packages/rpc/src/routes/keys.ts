import type { Failure, KeyRetention } from '@highwater/protocol';
import type { Route } from '../transport/contract.ts';

// The coordinator's routes for the idempotency keys of HTTP writes.

/** One request's use of an `Idempotency-Key`. */
export interface KeyUse {
  /** A hash of the key, its user and, for a plain write, its topic's id. */
  readonly digest: string;
  /**
   * The key's digest in the coordinator's format 1, if it differs. That format left out a plain write's user,
   * and kept a key's quotes.
   */
  readonly formerDigest?: string | undefined;
  /** A hash of all in the request that decides what is stored. */
  readonly fingerprint: string;
  readonly retention: KeyRetention;
  /** The ids of the topics that the request writes to, as its broker knows them. */
  readonly topicIds: readonly string[];
}

/** All that decides how a keyed write's body becomes batches, fixed by the key's first use. */
export interface KeyBinding {
  readonly partitionCount: number;
  readonly maxBatchBytes: number;
  /** A partition's nth batch comes from producer `producerId + n`, at sequence 0. */
  readonly producerId: number;
  readonly producerEpoch: number;
  /** The base offset of each batch, or null for a batch that is not known to be stored. */
  readonly baseOffsets?: readonly (number | null)[] | undefined;
}

export interface BindKeyRequest {
  readonly use: KeyUse;
  readonly binding: KeyBinding;
}

/**
 * The binding that holds, with the digest that it is kept under. A refusal is not thrown, so that no broker
 * retries it.
 */
export type BindKeyReply = { readonly digest: string; readonly binding: KeyBinding } | Failure;

/** Stores the binding, unless the key already has one. */
export const BindKey: Route<BindKeyRequest, BindKeyReply> = { name: 'bind-key' };

/** Tells whether the same request has used the key before. It changes nothing. */
export const RecogniseKey: Route<{ readonly use: KeyUse }, { readonly isRepeat: boolean }> = {
  name: 'recognise-key',
};

export interface FinishBindingRequest {
  readonly digest: string;
  readonly binding: KeyBinding & { readonly baseOffsets: readonly (number | null)[] };
}

/** Adds the base offsets that the key's binding lacks. */
export const FinishBinding: Route<FinishBindingRequest, object> = { name: 'finish-binding' };
