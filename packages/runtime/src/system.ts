import { randomBytes } from 'node:crypto';
import type { Clock } from './clock.ts';
import type { Random } from './random.ts';

/** Node runs a longer timer after 1 ms. */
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
      // A command line would take it for a flag.
      if (!id.startsWith('-')) return id;
    }
  },
  integer: () => Number(randomBytes(8).readBigUInt64BE() >> 11n),
};
