import { HighwaterError } from '@highwater/protocol';
import { checkNumbers } from '../checks.ts';
import type { ProducerOptions } from './types.ts';

const MIB = 1024 * 1024;

export type ProducerSettings = Required<
  Pick<
    ProducerOptions,
    | 'acks'
    | 'lingerMs'
    | 'batchSize'
    | 'maxRequestSize'
    | 'bufferMemory'
    | 'deliveryTimeoutMs'
    | 'metadataMaxAgeMs'
  >
>;

export function producerSettings({
  acks = 'all',
  lingerMs = 0,
  batchSize = MIB / 4,
  maxRequestSize = 8 * MIB,
  bufferMemory = 64 * MIB,
  deliveryTimeoutMs = 120_000,
  metadataMaxAgeMs = 30_000,
}: Partial<ProducerSettings>): ProducerSettings {
  checkNumbers(0, { lingerMs, batchSize, metadataMaxAgeMs });
  checkNumbers(1, { maxRequestSize, bufferMemory, deliveryTimeoutMs });
  if (acks !== 'all' && acks !== 1 && acks !== 0) {
    throw new HighwaterError('INVALID_REQUIRED_ACKS', `acks is ${JSON.stringify(acks)}. Use 'all', 1 or 0.`);
  }
  if (lingerMs >= deliveryTimeoutMs) {
    throw new HighwaterError(
      'INVALID_CONFIG',
      `lingerMs must be less than deliveryTimeoutMs, which is ${deliveryTimeoutMs}.`,
    );
  }
  return { acks, lingerMs, batchSize, maxRequestSize, bufferMemory, deliveryTimeoutMs, metadataMaxAgeMs };
}
