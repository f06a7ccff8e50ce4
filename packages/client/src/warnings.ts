import type { HighwaterError } from '@highwater/protocol/portable';

/** A warning that keeps coming is passed on once in this interval. */
const WARNING_INTERVAL_MS = 30_000;

export type Warn = (warning: HighwaterError) => void;

/** Passes on at most one warning of each code in each interval. */
export function throttled(onWarning: Warn): Warn {
  const warnedMs = new Map<string, number>();
  return (warning) => {
    const nowMs = performance.now();
    if (nowMs - (warnedMs.get(warning.code) ?? Number.NEGATIVE_INFINITY) < WARNING_INTERVAL_MS) return;
    warnedMs.set(warning.code, nowMs);
    onWarning(warning);
  };
}
