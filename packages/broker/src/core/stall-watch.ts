import type { BrokerConfig } from '@highwater/config';

const MAX_REVIEW_INTERVAL_MS = 500;

/** The interval of the review, which is the broker's periodic check of its disk and its replicas. */
export function reviewIntervalMs(config: BrokerConfig): number {
  return Math.min(MAX_REVIEW_INTERVAL_MS, config['replica.lag.time.max.ms'] / 4);
}

/**
 * Notices disk work that hangs. The watch counts reviews rather than time, so that a frozen process does not blame its
 * disk.
 */
export class StallWatch {
  readonly #config: BrokerConfig;
  #progress: number | undefined;
  #reviews = 0;

  constructor(config: BrokerConfig) {
    this.#config = config;
  }

  get complaint(): string {
    return `has not ended in ${this.#config['replica.lag.time.max.ms']} ms (replica.lag.time.max.ms). Check the disk.`;
  }

  /**
   * Call this once in each review, with a number that changes as work gets done, or with undefined if there is no work.
   */
  isStalled(progress: number | undefined): boolean {
    this.#reviews = progress !== undefined && progress === this.#progress ? this.#reviews + 1 : 0;
    this.#progress = progress;
    return this.#reviews * reviewIntervalMs(this.#config) >= this.#config['replica.lag.time.max.ms'];
  }
}
