import { Hold, Lane, type LaneOptions } from './lane.ts';

interface Shared {
  readonly memory: Hold;
  clientCount: number;
}

/** Memory for replies whose bytes several clients are sent. It counts those bytes once, and has no line. */
export class SharedLane {
  readonly #lane: Lane;
  readonly #shared = new Map<Buffer, Shared>();

  constructor(options: LaneOptions) {
    this.#lane = new Lane(options);
  }

  /** TLS makes an encrypted copy for each client, so such a client's reply counts in full. */
  tryTake(bytes: Buffer, isEncrypted: boolean): Hold | undefined {
    const known = isEncrypted ? undefined : this.#shared.get(bytes);
    const memory = known?.memory ?? this.#lane.tryTake(bytes.length);
    if (!memory) this.#lane.noteShortage();
    if (!memory || isEncrypted) return memory;
    const shared = known ?? { memory, clientCount: 0 };
    shared.clientCount++;
    this.#shared.set(bytes, shared);
    return new Hold(this.#lane, 0, () => {
      if (--shared.clientCount > 0) return;
      this.#shared.delete(bytes);
      memory.release();
    });
  }

  close(): void {
    this.#lane.close();
  }
}
