import type { Failure } from '@highwater/protocol';
import type { KeyUse } from '@highwater/rpc';
import type { Ledger } from '../groups/ledger.ts';
import type { KeyRecord } from '../log/records.ts';
import type { BlockReader } from './block-reader.ts';

/** Gives a key's record, unless it has none or its time is over. */
export type FindKey = (digest: string) => KeyRecord | undefined;

/** An earlier use of a key, which the request repeats. */
export interface FirstUse {
  readonly digest: string;
  readonly record: KeyRecord;
}

export function digestsOf({ digest, formerDigest }: KeyUse): string[] {
  return formerDigest === undefined ? [digest] : [digest, formerDigest];
}

/** Looks idempotency keys up, whether they are loose or in blocks, and decides what a use of one means. */
export class IdempotencyKeys {
  readonly ledger: Ledger;
  readonly #reader: Pick<BlockReader, 'read'>;
  readonly #isDeleted: (topicId: string) => boolean;

  constructor(ledger: Ledger, reader: Pick<BlockReader, 'read'>, isDeleted: (topicId: string) => boolean) {
    this.ledger = ledger;
    this.#reader = reader;
    this.#isDeleted = isDeleted;
  }

  /**
   * Reads the blocks that may hold these keys, and then calls `decide`, in whose turn `find` is exact for them.
   * Other requests run during a read and may pack keys into new blocks, so the index is asked again after each.
   */
  async withKeys<Result>(
    digests: readonly string[],
    decide: (find: FindKey) => Result | Promise<Result>,
  ): Promise<Result> {
    const { keys } = this.ledger.state;
    const readOffsets = new Set<number>();
    const packed = new Map<string, KeyRecord>();
    for (;;) {
      const unread = digests
        .flatMap((digest) => (keys.findLoose(digest) ? [] : keys.blocksFor(digest)))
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
    const oldestMs = this.ledger.clock.wallMs() - this.ledger.config['idempotency.key.retention.ms'];
    return decide((digest) => {
      const record = keys.findLoose(digest) ?? findPacked(digest);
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

  whyNoRoom(): Failure | undefined {
    const maxKeys = this.ledger.config['idempotency.max.keys'];
    if (this.ledger.state.keys.count < maxKeys) return undefined;
    return {
      code: 'THROTTLING_QUOTA_EXCEEDED',
      message: `The cluster holds ${maxKeys} idempotency keys (idempotency.max.keys), and takes a new one only once an old one has expired.`,
    };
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
