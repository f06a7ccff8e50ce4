import type { Clock } from '@highwater/protocol';
import type { Logger } from '../environment.ts';

const INTERVAL_MS = 10_000;

/** A way to warn of what a peer does. It tries again at once, so each of its failures would flood the log. */
export function rarely(logger: Logger, clock: Clock, message: string): (fields: object) => void {
  let nextMs = Number.NEGATIVE_INFINITY;
  return (fields) => {
    if (clock.monotonicMs() < nextMs) return;
    nextMs = clock.monotonicMs() + INTERVAL_MS;
    logger.warn(fields, message);
  };
}
