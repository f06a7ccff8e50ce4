import type { BindKeyReply, BindKeyRequest, FinishBindingRequest } from '@highwater/rpc';
import type { Ledger } from '../groups/ledger.ts';
import type { PinRecord } from '../log/records.ts';
import type { FindKey, IdempotencyKeys } from './idempotency-keys.ts';

export function pinKey(keys: IdempotencyKeys, { use, binding }: BindKeyRequest, find: FindKey): BindKeyReply {
  const { ledger } = keys;
  const known = keys.recognise(use, find) ?? keys.whyNoRoom();
  if (known) return 'code' in known ? known : { digest: known.digest, binding: known.record as PinRecord };
  const { digest, fingerprint, retention } = use;
  ledger.write({
    key: ['pin', digest],
    value: { ...binding, fingerprint, retention, createdMs: ledger.clock.wallMs() },
  });
  return { digest, binding };
}

export function finishPin(ledger: Ledger, { digest, binding }: FinishBindingRequest, find: FindKey): void {
  const known = find(digest) as PinRecord | undefined;
  if (known?.producerId !== binding.producerId || known.producerEpoch !== binding.producerEpoch) return;
  const baseOffsets = binding.baseOffsets.map((offset, index) => known.baseOffsets?.[index] ?? offset);
  if (baseOffsets.every((offset, index) => offset === known.baseOffsets?.[index])) return;
  ledger.writeLazily({ key: ['pin', digest], value: { ...known, baseOffsets } });
}
