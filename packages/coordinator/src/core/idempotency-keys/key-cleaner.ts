import { KEY_RETENTIONS, type KeyRetention, SHORT_KEY_RETENTION_MS } from '@highwater/protocol';
import type { CoordinatorContext } from '../context.ts';
import type { KeyRecord } from '../log/records.ts';
import { packBlock } from './block.ts';
import { KEY_BYTES, keyBytes } from './key-state.ts';

const MAX_BLOCK_KEYS = 1000;
/** A block's keys count until the newest has expired, so a small capacity gets small blocks. */
const MIN_BLOCKS_AT_CAPACITY = 100;
const MAX_BLOCKS_PER_TICK = 4;
const EXPIRY_INTERVAL_MS = 1000;
/** While there are no more keys than this, those with short retention are kept as long as the others. */
const UNCROWDED_KEYS = 250_000;

/** Packs older keys into blocks, which take them out of memory, and removes the keys that have expired. */
export class KeyCleaner {
  readonly #context: CoordinatorContext;
  #nextExpiryMs = 0;

  constructor(context: CoordinatorContext) {
    this.#context = context;
  }

  tick(): void {
    const nowMs = this.#context.clock.monotonicMs();
    if (nowMs >= this.#nextExpiryMs && this.#expire()) this.#nextExpiryMs = nowMs + EXPIRY_INTERVAL_MS;
    for (const retention of KEY_RETENTIONS) this.#pack(retention);
  }

  #pack(retention: KeyRetention): void {
    const { state, config, log } = this.#context;
    const unpacked = state.keys.unpacked[retention];
    const blockKeys = Math.ceil(config['idempotency.max.keys'] / MIN_BLOCKS_AT_CAPACITY);
    const blockBytes = KEY_BYTES * Math.min(MAX_BLOCK_KEYS, blockKeys);
    // A block's worth of the newest keys stay unpacked, as they are the likeliest to be finished or repeated.
    for (let count = 0; count < MAX_BLOCKS_PER_TICK && unpacked.sizeBytes >= 2 * blockBytes; count++) {
      if (log.isFull) return;
      const keys = new Map<string, KeyRecord>();
      let sizeBytes = 0;
      for (const [digest, record] of unpacked.records) {
        keys.set(digest, record);
        sizeBytes += keyBytes(record);
        if (sizeBytes >= blockBytes) break;
      }
      // The block and the tombstones share an append, so every replay finds each key in one or the other.
      log.write({ key: ['key-block', log.nextOffset], value: packBlock(keys, retention) });
      for (const [digest, record] of keys) this.#removeUnpacked(digest, record);
    }
  }

  /** Returns false if the append filled up first. */
  #expire(): boolean {
    const { clock, state, config, log } = this.#context;
    const { keys } = state;
    const nowMs = clock.wallMs();
    const retentionMs = config['idempotency.key.retention.ms'];
    const uncrowdedKeys = Math.min(UNCROWDED_KEYS, config['idempotency.max.keys'] / 2);
    const isExpired = (retention: KeyRetention, createdMs: number): boolean =>
      nowMs - createdMs > retentionMs ||
      (retention === 'short' && nowMs - createdMs > SHORT_KEY_RETENTION_MS && keys.count > uncrowdedKeys);

    for (const [offset, { retention, newestMs }] of keys.blocks) {
      if (!isExpired(retention, newestMs)) continue;
      if (log.isFull) return false;
      log.write({ key: ['key-block', offset], value: null });
    }
    for (const retention of KEY_RETENTIONS) {
      for (const [digest, record] of keys.unpacked[retention].records) {
        if (!isExpired(retention, record.createdMs)) continue;
        if (log.isFull) return false;
        this.#removeUnpacked(digest, record);
      }
    }
    return true;
  }

  #removeUnpacked(digest: string, record: KeyRecord): void {
    if ('receipt' in record) this.#context.log.write({ key: ['receipt', digest], value: null });
    else this.#context.log.write({ key: ['pin', digest], value: null });
  }
}
