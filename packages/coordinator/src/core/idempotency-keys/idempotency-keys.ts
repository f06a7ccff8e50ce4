import type { Failure } from '@highwater/protocol';
import type {
  BindKeyReply,
  BindKeyRequest,
  FinishBindingRequest,
  KeyUse,
  NumberedTransaction,
} from '@highwater/rpc';
import { gauge, type Metric } from '@highwater/service';
import type { CoordinatorContext } from '../context.ts';
import type { KeyBindingRecord, KeyRecord, StoredKey } from '../log/records.ts';
import type { BlockReader } from './block-reader.ts';

/** Gives a key's record, unless the key is unknown or has expired. */
export type FindKey = (digest: string) => KeyRecord | undefined;

/** An earlier use of a key, which the request repeats. */
export interface FirstUse {
  readonly digest: string;
  readonly record: KeyRecord;
}

/** The digests under which an earlier use of the key may be stored. */
export function digestsOf({ digest, formerDigest }: KeyUse): string[] {
  return formerDigest === undefined ? [digest] : [digest, formerDigest];
}

/**
 * Stores the first use of each HTTP `Idempotency-Key`, and recognises its repeats. A write's key has a key
 * binding, and a transaction's key has a receipt. Kafka has no counterpart.
 */
export class IdempotencyKeys {
  readonly #context: CoordinatorContext;
  readonly #reader: BlockReader;
  readonly #isDeleted: (topicId: string) => boolean;

  constructor(context: CoordinatorContext, reader: BlockReader, isDeleted: (topicId: string) => boolean) {
    this.#context = context;
    this.#reader = reader;
    this.#isDeleted = isDeleted;
  }

  /**
   * Reads the blocks that may hold these keys, and then calls `decide`, for which `find` is exact until its
   * first `await`. Other requests run during a read and may pack keys into new blocks, so the index is asked
   * again after each read.
   */
  async withKeys<Result>(
    digests: readonly string[],
    decide: (find: FindKey) => Result | Promise<Result>,
  ): Promise<Result> {
    const { keys } = this.#context.state;
    const readOffsets = new Set<number>();
    const packed = new Map<string, KeyRecord>();
    for (;;) {
      const unread = digests
        .flatMap((digest) => (keys.findUnpacked(digest) ? [] : keys.blocksFor(digest)))
        .filter((offset) => !readOffsets.has(offset));
      if (unread.length === 0) break;
      for (const offset of new Set(unread)) {
        const block = await this.#reader.read(offset);
        readOffsets.add(offset);
        for (const digest of digests) {
          const record = block.get(digest);
          if (record) packed.set(`${offset} ${digest}`, record);
        }
      }
    }
    const findPacked = (digest: string): KeyRecord | undefined =>
      packed.size === 0
        ? undefined
        : keys
            .blocksFor(digest)
            .map((offset) => packed.get(`${offset} ${digest}`))
            .find((record) => record !== undefined);
    const oldestMs = this.#context.clock.wallMs() - this.#context.config['idempotency.key.retention.ms'];
    return decide((digest) => {
      const record = keys.findUnpacked(digest) ?? findPacked(digest);
      return record && record.createdMs >= oldestMs ? record : undefined;
    });
  }

  /** Gives the use that this one repeats, or why it is refused, or undefined if the key is new. */
  recognise(use: KeyUse, find: FindKey): FirstUse | Failure | undefined {
    const first = findFirstUse(use, find);
    if (!first) return undefined;
    if (first.record.fingerprint !== use.fingerprint) {
      const message =
        'This Idempotency-Key was first used with another request. Repeat that one byte for byte, or use a new key.';
      return { code: 'IDEMPOTENCY_KEY_REUSED', message };
    }
    // A repeat reaches no partition, so nothing else would notice that its broker's metadata is old.
    if (use.topicIds.some(this.#isDeleted)) {
      const message = 'The topic has been deleted, which this broker has yet to learn.';
      return { code: 'BROKER_NOT_AVAILABLE', message };
    }
    return first;
  }

  /** Stores the binding if the key is new. Returns the binding that holds, or why the key is refused. */
  bind({ use, binding }: BindKeyRequest, find: FindKey): BindKeyReply {
    const known = this.recognise(use, find) ?? this.whyNoRoom();
    if (known)
      return 'code' in known ? known : { digest: known.digest, binding: known.record as KeyBindingRecord };
    this.#context.log.write({ key: ['pin', use.digest], value: { ...binding, ...this.#firstUse(use) } });
    return { digest: use.digest, binding };
  }

  /** Adds the offsets of stored batches to a key's binding, so that a repeat need not send those batches again. */
  finishBinding({ digest, binding }: FinishBindingRequest, find: FindKey): void {
    const known = find(digest) as KeyBindingRecord | undefined;
    if (known?.producerId !== binding.producerId || known.producerEpoch !== binding.producerEpoch) return;
    const baseOffsets = binding.baseOffsets.map((offset, index) => known.baseOffsets?.[index] ?? offset);
    if (baseOffsets.every((offset, index) => offset === known.baseOffsets?.[index])) return;
    this.#context.log.writeLazily({ key: ['pin', digest], value: { ...known, baseOffsets } });
  }

  /** The caller must commit the transaction in the same append. */
  storeReceipt(use: KeyUse, transaction: NumberedTransaction, receipt: string): void {
    const value = { ...transaction, ...this.#firstUse(use), receipt };
    this.#context.log.write({ key: ['receipt', use.digest], value });
  }

  metrics(): Metric[] {
    const maxKeys = this.#context.config['idempotency.max.keys'];
    return [
      gauge(
        'highwater_idempotency_keys',
        'Idempotency keys that are remembered.',
        this.#context.state.keys.count,
      ),
      gauge('highwater_idempotency_keys_max', 'Beyond this many, new keys are refused.', maxKeys),
    ];
  }

  whyNoRoom(): Failure | undefined {
    const maxKeys = this.#context.config['idempotency.max.keys'];
    if (this.#context.state.keys.count < maxKeys) return undefined;
    return {
      code: 'THROTTLING_QUOTA_EXCEEDED',
      message: `The cluster holds ${maxKeys} idempotency keys (idempotency.max.keys), and takes a new one only once an old one has expired.`,
    };
  }

  #firstUse({ fingerprint, retention }: KeyUse): StoredKey {
    return { fingerprint, retention, createdMs: this.#context.clock.wallMs() };
  }
}

function findFirstUse({ digest, formerDigest, fingerprint }: KeyUse, find: FindKey): FirstUse | undefined {
  if (formerDigest !== undefined) {
    const record = find(formerDigest);
    // A key of format 1 may be another user's, so only the very same request counts as its repeat.
    if (record && record.retention === undefined && record.fingerprint === fingerprint)
      return { digest: formerDigest, record };
  }
  const record = find(digest);
  return record && { digest, record };
}
