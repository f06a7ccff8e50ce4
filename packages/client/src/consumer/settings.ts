import { HighwaterError, type OffsetGap } from '@highwater/protocol';
import { checkNumbers } from '../checks.ts';
import type { ConsumerOptions } from './types.ts';

/** A warning that keeps coming is passed on this often. */
const WARNING_INTERVAL_MS = 30_000;
const DEFAULT_POLL_RECORDS = 500;

export type ConsumerSettings = ReturnType<typeof consumerSettings>;

export function consumerSettings({
  from = 'earliest',
  isolation = 'read_committed',
  strategy = 'sticky',
  autoCommit = true,
  maxPollRecords: givenPollRecords,
  readAhead = givenPollRecords === undefined,
  maxBytes = 1024 * 1024,
  minBytes = 1,
  maxWaitMs = 5_000,
  sessionTimeoutMs = 10_000,
  maxPollIntervalMs = 300_000,
  clientId,
  onAssignment = () => {},
  onWarning = (warning) => process.emitWarning(warning),
  onGap = (gap) => onWarning(gapWarning(gap)),
}: ConsumerOptions<unknown, unknown>) {
  const maxPollRecords = givenPollRecords === undefined ? DEFAULT_POLL_RECORDS : givenPollRecords;
  checkNumbers(1, { maxPollRecords, maxBytes, minBytes, maxWaitMs, sessionTimeoutMs, maxPollIntervalMs });
  const warnedMs = new Map<string, number>();
  function warn(warning: HighwaterError): void {
    const nowMs = performance.now();
    if (nowMs - (warnedMs.get(warning.code) ?? Number.NEGATIVE_INFINITY) < WARNING_INTERVAL_MS) return;
    warnedMs.set(warning.code, nowMs);
    onWarning(warning);
  }
  return {
    from,
    isolation,
    autoCommit,
    readAhead,
    maxWaitMs,
    limits: { maxRecords: maxPollRecords, maxBytes, minBytes, isolation },
    membership: { strategy, sessionTimeoutMs, maxPollIntervalMs, clientId },
    onAssignment,
    onGap,
    warn,
  };
}

function gapWarning({ topic, partition, fromOffset, toOffset }: OffsetGap): HighwaterError {
  const message =
    toOffset < fromOffset
      ? `An unclean election cut ${topic}-${partition} at offset ${toOffset}, so reading goes back there. The records that were read from there to ${fromOffset} are lost.`
      : `Offset ${fromOffset} of ${topic}-${partition} is not in the log, so reading goes on at ${toOffset}.`;
  return new HighwaterError('OFFSET_OUT_OF_RANGE', message);
}
