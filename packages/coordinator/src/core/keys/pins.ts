import type { FinishPinRequest, PinReply, PinRequest } from '@highwater/rpc';
import type { Ledger } from '../groups/ledger.ts';
import type { PinRecord } from '../log/records.ts';
import type { FindKey, IdempotencyKeys } from './idempotency-keys.ts';

export function pinKey(keys: IdempotencyKeys, { use, pin }: PinRequest, find: FindKey): PinReply {
  const { ledger } = keys;
  const known = keys.recognise(use, find) ?? keys.whyNoRoom();
  if (known) return 'code' in known ? known : { digest: known.digest, pin: known.record as PinRecord };
  const { digest, fingerprint, retention } = use;
  ledger.write({
    key: ['pin', digest],
    value: { ...pin, fingerprint, retention, createdMs: ledger.clock.wallMs() },
  });
  return { digest, pin };
}

export function finishPin(ledger: Ledger, { digest, pin }: FinishPinRequest, find: FindKey): void {
  const known = find(digest) as PinRecord | undefined;
  if (known?.producerId !== pin.producerId || known.producerEpoch !== pin.producerEpoch) return;
  const baseOffsets = pin.baseOffsets.map((offset, index) => known.baseOffsets?.[index] ?? offset);
  if (baseOffsets.every((offset, index) => offset === known.baseOffsets?.[index])) return;
  ledger.writeLazily({ key: ['pin', digest], value: { ...known, baseOffsets } });
}
