import { KEY_RETENTIONS, type KeyRetention, SHORT_KEY_RETENTION_MS } from '@highwater/protocol';
import type { Ledger } from '../groups/ledger.ts';
import type { Committer } from '../log/committer.ts';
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

/** Packs loose keys into blocks, which take them out of memory, and removes keys whose time is over. */
export class KeyKeeper {
  readonly #ledger: Ledger;
  readonly #committer: Pick<Committer, 'nextOffset'>;
  #nextExpiryMs = 0;

  constructor(ledger: Ledger, committer: Pick<Committer, 'nextOffset'>) {
    this.#ledger = ledger;
    this.#committer = committer;
  }

  tick(): void {
    const nowMs = this.#ledger.clock.monotonicMs();
    if (nowMs >= this.#nextExpiryMs && this.#expire()) this.#nextExpiryMs = nowMs + EXPIRY_INTERVAL_MS;
    for (const retention of KEY_RETENTIONS) this.#pack(retention);
  }

  #pack(retention: KeyRetention): void {
    const ledger = this.#ledger;
    const loose = ledger.state.keys.loose[retention];
    const blockKeys = Math.ceil(ledger.config['idempotency.max.keys'] / MIN_BLOCKS_AT_CAPACITY);
    const blockBytes = KEY_BYTES * Math.min(MAX_BLOCK_KEYS, blockKeys);
    // A block's worth of the newest stay loose, as those are the ones that get finished or repeated.
    for (let count = 0; count < MAX_BLOCKS_PER_TICK && loose.sizeBytes >= 2 * blockBytes; count++) {
      if (ledger.isAppendFull) return;
      const keys = new Map<string, KeyRecord>();
      let sizeBytes = 0;
      for (const [digest, record] of loose.records) {
        keys.set(digest, record);
        sizeBytes += keyBytes(record);
        if (sizeBytes >= blockBytes) break;
      }
      // The block and the tombstones share an append, so every replay finds each key in one or the other.
      ledger.write({ key: ['key-block', this.#committer.nextOffset], value: packBlock(keys, retention) });
      for (const [digest, record] of keys) this.#removeLoose(digest, record);
    }
  }

  /** False if the append filled up first. */
  #expire(): boolean {
    const ledger = this.#ledger;
    const { keys } = ledger.state;
    const nowMs = ledger.clock.wallMs();
    const retentionMs = ledger.config['idempotency.key.retention.ms'];
    const uncrowdedKeys = Math.min(UNCROWDED_KEYS, ledger.config['idempotency.max.keys'] / 2);
    const isOver = (retention: KeyRetention, createdMs: number): boolean =>
      nowMs - createdMs > retentionMs ||
      (retention === 'short' && nowMs - createdMs > SHORT_KEY_RETENTION_MS && keys.count > uncrowdedKeys);

    for (const [offset, { retention, newestMs }] of keys.blocks) {
      if (!isOver(retention, newestMs)) continue;
      if (ledger.isAppendFull) return false;
      ledger.write({ key: ['key-block', offset], value: null });
    }
    for (const retention of KEY_RETENTIONS) {
      for (const [digest, record] of keys.loose[retention].records) {
        if (!isOver(retention, record.createdMs)) continue;
        if (ledger.isAppendFull) return false;
        this.#removeLoose(digest, record);
      }
    }
    return true;
  }

  #removeLoose(digest: string, record: KeyRecord): void {
    if ('receipt' in record) this.#ledger.write({ key: ['receipt', digest], value: null });
    else this.#ledger.write({ key: ['pin', digest], value: null });
  }
}
