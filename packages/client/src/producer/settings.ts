import { type Failure, HighwaterError } from '@highwater/protocol/portable';
import { platform } from '#platform';
import { checkFunctions, checkNumbers, invalidConfig } from '../checks.ts';
import { CONNECTION_OPTIONS, type OptionNames } from '../option-names.ts';
import { throttled } from '../warnings.ts';
import type { ProducerOptions } from './types.ts';

const MIB = 1024 * 1024;

/** A shorter delay gets no warning, since a failover is usually over by then. */
const QUIET_DELAY_MS = 1_000;

export const PRODUCER_OPTIONS: OptionNames<ProducerOptions> = {
  ...CONNECTION_OPTIONS,
  acks: true,
  lingerMs: true,
  batchSize: true,
  maxRequestSize: true,
  bufferMemory: true,
  deliveryTimeoutMs: true,
  metadataMaxAgeMs: true,
  keySerializer: true,
  valueSerializer: true,
  partitioner: true,
  onWarning: true,
};

export type ProducerSettings = Readonly<ReturnType<typeof producerSettings>>;

/** Checks a producer's options, and fills in their defaults. */
export function producerSettings({
  acks = 'all',
  lingerMs = 0,
  batchSize = MIB / 4,
  maxRequestSize = 8 * MIB,
  bufferMemory = 64 * MIB,
  deliveryTimeoutMs = 120_000,
  metadataMaxAgeMs = 30_000,
  onWarning = platform.warn,
}: Omit<ProducerOptions, 'keySerializer' | 'valueSerializer' | 'partitioner'>) {
  checkFunctions({ onWarning });
  checkNumbers(0, { lingerMs, batchSize, metadataMaxAgeMs });
  checkNumbers(1, { maxRequestSize, bufferMemory, deliveryTimeoutMs });
  if (acks !== 'all' && acks !== 1 && acks !== 0) {
    throw new HighwaterError('INVALID_REQUIRED_ACKS', `acks is ${JSON.stringify(acks)}. Use 'all', 1 or 0.`);
  }
  if (lingerMs >= deliveryTimeoutMs) {
    throw invalidConfig(`lingerMs must be less than deliveryTimeoutMs, which is ${deliveryTimeoutMs}.`);
  }
  const warn = throttled(onWarning);
  /** Warns that a record that was sent at `queuedMs` is being retried, if it has waited long enough. */
  function noteDelay({ code, message }: Failure, queuedMs: number): void {
    if (performance.now() - queuedMs < lingerMs + QUIET_DELAY_MS) return;
    try {
      warn(
        new HighwaterError(
          code,
          `${message} The producer keeps trying for ${deliveryTimeoutMs} ms (deliveryTimeoutMs).`,
        ),
      );
    } catch (error) {
      // No caller is there to catch the error, and the records must still be sent.
      platform.warn(new Error('The onWarning of a Producer threw.', { cause: error }));
    }
  }
  return {
    noteDelay,
    acks,
    lingerMs,
    batchSize,
    maxRequestSize,
    bufferMemory,
    deliveryTimeoutMs,
    metadataMaxAgeMs,
  };
}
