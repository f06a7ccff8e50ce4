// What a worker can be sure of about a lock. A request takes effect at some time after it began, so each time here is
// the earliest that the history allows.

import type { Delivery, QueueSettings, Settlement } from './queue-history.ts';

export const isConfirmed = ({ outcome }: Settlement) => outcome === 'confirmed';
const isPossible = (settlement: Settlement) => settlement.outcome === undefined || isConfirmed(settlement);

/** The settlements that may have ended the lock. */
export const endingsOf = ({ settlements }: Delivery) =>
  settlements.filter((settlement) => settlement.kind !== 'extend' && isPossible(settlement));

export const isFatal = ({ kind }: Settlement, { attempt }: Delivery, { maxAttempts }: QueueSettings) =>
  kind === 'reject' || (kind === 'release' && attempt >= maxAttempts);

/** An extension can shorten a lock too, and a late copy of one can overtake a later one. */
export function expiryMs(delivery: Delivery, nowMs = Number.POSITIVE_INFINITY) {
  const extensions = delivery.settlements.filter(
    (settlement) => settlement.kind === 'extend' && isPossible(settlement) && settlement.beganMs <= nowMs,
  );
  const confirmed = extensions.filter((extension) => isConfirmed(extension) && extension.endedMs <= nowMs);
  const sinceMs = Math.max(...[delivery, ...confirmed].map(({ beganMs }) => beganMs));
  const grants = confirmed.length > 0 ? extensions : [delivery, ...extensions];
  const shortestMs = Math.min(...[delivery, ...extensions].map(({ lockMs }) => lockMs ?? delivery.lockMs));
  return Math.min(
    ...grants.map(({ beganMs, lockMs }) => Math.max(beganMs, sinceMs) + (lockMs ?? shortestMs)),
  );
}

/** The earliest of the ways in which the lock may have ended. A confirmed settlement rules out an expiry. */
function earliestEndMs(delivery: Delivery, waitAfter: (ending: Settlement) => number) {
  const endings = endingsOf(delivery);
  const timesMs = endings.map((ending) => ending.beganMs + waitAfter(ending));
  return Math.min(...timesMs, ...(endings.some(isConfirmed) ? [] : [expiryMs(delivery)]));
}

export const unlockedMs = (delivery: Delivery) => earliestEndMs(delivery, () => 0);

/** When the record may be delivered again: once it is unlocked, and the delay or back-off of its release is over. */
export function dueAgainMs(delivery: Delivery, settings: QueueSettings) {
  const { initialMs, multiplier, maxMs } = settings.backoff;
  const backoffMs = Math.min(maxMs, initialMs * multiplier ** (delivery.attempt - 1));
  return earliestEndMs(delivery, (ending) =>
    ending.kind === 'release' && !isFatal(ending, delivery, settings) ? (ending.delayMs ?? backoffMs) : 0,
  );
}
