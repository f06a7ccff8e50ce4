import { randomBytes } from 'node:crypto';
import type { Clock } from './clock.ts';
import type { Random } from './random.ts';

// The real clock and randomness. They have an entry point of their own, so that the linter can keep them out of
// `core/`.

/** Node fires a timer with a longer delay than this after 1 ms. */
const MAX_TIMER_MS = 2 ** 31 - 1;

export const systemClock: Clock = {
  monotonicMs: () => performance.now(),
  wallMs: () => Date.now(),
  after(delayMs, action) {
    let timeout: NodeJS.Timeout;
    const arm = (leftMs: number): void => {
      timeout =
        leftMs > MAX_TIMER_MS
          ? setTimeout(arm, MAX_TIMER_MS, leftMs - MAX_TIMER_MS)
          : setTimeout(action, Math.max(0, Math.ceil(leftMs)));
    };
    arm(delayMs);
    return { cancel: () => clearTimeout(timeout) };
  },
  defer(action) {
    setImmediate(action);
  },
};

export const systemRandom: Random = {
  id() {
    for (;;) {
      const id = randomBytes(16).toString('base64url');
      // A command line would mistake an id that starts with a dash for a flag.
      if (!id.startsWith('-')) return id;
    }
  },
  integer: () => Number(randomBytes(8).readBigUInt64BE() >> 11n),
};
