import type { MemoryShare } from '../../memory/pool.ts';
import { Transfer, type Transfers } from './transfers.ts';

/** Memory for replies whose very bytes go to several clients. The bytes count once, and nobody waits for them. */
export class SharedReplies {
  readonly #transfers: Transfers;
  readonly #share: MemoryShare;
  readonly #clientCounts = new Map<Buffer, number>();

  constructor(transfers: Transfers, share: MemoryShare) {
    this.#transfers = transfers;
    this.#share = share;
  }

  /** TLS makes an encrypted copy for each client, so such a client's reply counts in full. */
  tryStart(bytes: Buffer, isEncrypted: boolean): Transfer | undefined {
    const isCounted = !isEncrypted && this.#clientCounts.has(bytes);
    if (!isCounted && !this.#share.tryReserve(bytes.length)) {
      this.#share.refusalCount++;
      return undefined;
    }
    if (isEncrypted) return new Transfer(this.#transfers, this.#share, bytes.length);
    this.#countClient(bytes, 1);
    const transfer = new Transfer(this.#transfers, this.#share, 0);
    transfer.onRelease = () => this.#countClient(bytes, -1);
    return transfer;
  }

  #countClient(bytes: Buffer, change: 1 | -1): void {
    const count = (this.#clientCounts.get(bytes) ?? 0) + change;
    this.#clientCounts.set(bytes, count);
    if (count > 0) return;
    this.#clientCounts.delete(bytes);
    this.#share.release(bytes.length);
  }
}
