import { Lane, type LaneOptions } from './lane.ts';

export const SMALL_BYTES = 64 * 1024;

/** Keeps an eighth of the memory for small transfers, so that they never wait behind large ones. */
export class Lanes {
  readonly #small: Lane;
  readonly #large: Lane;

  constructor(options: LaneOptions) {
    const smallBytes = Math.ceil(options.capacityBytes / 8);
    this.#small = new Lane({ ...options, capacityBytes: smallBytes });
    this.#large = new Lane({ ...options, capacityBytes: options.capacityBytes - smallBytes });
  }

  for(sizeBytes: number): Lane {
    return sizeBytes <= SMALL_BYTES ? this.#small : this.#large;
  }

  close(): void {
    this.#small.close();
    this.#large.close();
  }
}
