import { constants, deflateRawSync, inflateRawSync } from 'node:zlib';
import type { KeyRetention } from '@highwater/protocol';
import { DIGEST_LENGTH } from '@highwater/rpc';
import type { KeyBlockRecord, KeyRecord } from '../log/records.ts';

// A block holds many idempotency keys in one record of the log, so that they need not stay in memory.

export type KeysByDigest = ReadonlyMap<string, KeyRecord>;

export function packBlock(keys: KeysByDigest, retention: KeyRetention): KeyBlockRecord {
  const records = [...keys.values()];
  return {
    retention,
    newestMs: records.reduce((newestMs, { createdMs }) => Math.max(newestMs, createdMs), 0),
    digests: [...keys.keys()].join(''),
    records: deflateRawSync(JSON.stringify(records), { level: constants.Z_BEST_SPEED }).toString('base64'),
  };
}

export function unpackBlock({ digests, records }: KeyBlockRecord): KeysByDigest {
  const unpacked: KeyRecord[] = JSON.parse(inflateRawSync(Buffer.from(records, 'base64')).toString());
  return new Map(
    unpacked.map((record, index) => [
      digests.slice(index * DIGEST_LENGTH, (index + 1) * DIGEST_LENGTH),
      record,
    ]),
  );
}
