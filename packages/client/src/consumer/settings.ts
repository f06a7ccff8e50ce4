import { HighwaterError, type OffsetGap } from '@highwater/protocol/portable';
import { platform } from '#platform';
import { checkChoice, checkFunctions, checkNumbers, invalidConfig } from '../checks.ts';
import { CONNECTION_OPTIONS, type OptionNames } from '../option-names.ts';
import { throttled } from '../warnings.ts';
import type { ConsumerOptions } from './types.ts';

const DEFAULT_POLL_RECORDS = 500;

export const CONSUMER_OPTIONS: OptionNames<ConsumerOptions> = {
  ...CONNECTION_OPTIONS,
  group: true,
  member: true,
  from: true,
  isolation: true,
  strategy: true,
  autoCommit: true,
  maxPollRecords: true,
  readAhead: true,
  maxBytes: true,
  minBytes: true,
  maxWaitMs: true,
  sessionTimeoutMs: true,
  maxPollIntervalMs: true,
  keyDeserializer: true,
  valueDeserializer: true,
  wireFormat: true,
  onInvalidRecord: true,
  onAssignment: true,
  onGap: true,
  onWarning: true,
};

export type ConsumerSettings = ReturnType<typeof consumerSettings>;

/** Checks a consumer's options, and fills in their defaults. */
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
  wireFormat,
  valueDeserializer,
  onAssignment = () => {},
  onWarning = platform.warn,
  onGap = (gap) => onWarning(gapWarning(gap)),
}: ConsumerOptions<unknown, unknown>) {
  const maxPollRecords = givenPollRecords === undefined ? DEFAULT_POLL_RECORDS : givenPollRecords;
  checkNumbers(1, { maxPollRecords, maxBytes, minBytes, maxWaitMs, sessionTimeoutMs, maxPollIntervalMs });
  checkChoice('from', from, ['earliest', 'latest', 'none']);
  checkChoice('isolation', isolation, ['read_committed', 'read_uncommitted']);
  checkChoice('strategy', strategy, ['sticky', 'range', 'roundrobin']);
  checkChoice('autoCommit', autoCommit, [true, false]);
  checkChoice('readAhead', readAhead, [true, false]);
  checkFunctions({ onAssignment, onWarning, onGap });
  const valueFormat = valueFormatOf({ wireFormat, valueDeserializer });
  return {
    from,
    isolation,
    autoCommit,
    readAhead,
    maxWaitMs,
    limits: { maxRecords: maxPollRecords, maxBytes, minBytes, isolation, valueFormat },
    membership: { strategy, sessionTimeoutMs, maxPollIntervalMs, clientId },
    onAssignment,
    onGap,
    warn: throttled(onWarning),
  };
}

/** A read of `text` gives a value that has a schema as JSON, and a read of `base64` gives its stored bytes. */
export function valueFormatOf({
  wireFormat = false,
  valueDeserializer,
}: Pick<ConsumerOptions<unknown, unknown>, 'wireFormat' | 'valueDeserializer'>): 'text' | 'base64' {
  checkChoice('wireFormat', wireFormat, [true, false]);
  if (wireFormat && valueDeserializer === undefined)
    throw invalidConfig('wireFormat needs a valueDeserializer, since the stored bytes are not JSON.');
  return wireFormat ? 'base64' : 'text';
}

function gapWarning({ topic, partition, fromOffset, toOffset }: OffsetGap): HighwaterError {
  const message =
    toOffset < fromOffset
      ? `An unclean election cut ${topic}-${partition} at offset ${toOffset}, so reading goes back there. The records that were read from there to ${fromOffset} are lost.`
      : `Offset ${fromOffset} of ${topic}-${partition} is not in the log, so reading goes on at ${toOffset}.`;
  return new HighwaterError('OFFSET_OUT_OF_RANGE', message);
}
