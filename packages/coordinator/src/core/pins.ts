import type { Pin, PinRequest } from '@highwater/service';
import type { Ledger } from './groups/ledger.ts';
import type { Entry } from './log/records.ts';

const MAX_RECEIPT_BYTES = 64 * 1024 * 1024;

export function pinKey(ledger: Ledger, { keyDigest, pin }: PinRequest): Pin {
  const known = ledger.state.pins.get(keyDigest);
  if (known) return known;
  ledger.write({ key: ['pin', keyDigest], value: { ...pin, createdMs: ledger.clock.wallMs() } });
  return pin;
}

export function finishPin(ledger: Ledger, { keyDigest, pin }: PinRequest): void {
  const known = ledger.state.pins.get(keyDigest);
  if (known?.producerId !== pin.producerId || known.producerEpoch !== pin.producerEpoch || known.baseOffsets)
    return;
  ledger.write({ key: ['pin', keyDigest], value: { ...known, baseOffsets: pin.baseOffsets } });
}

/** Forgets the keys that are too old, and the oldest of too many. */
export function expirePins(ledger: Ledger): void {
  const { state } = ledger;
  expire(ledger, 'pin', state.pins, () => false);
  expire(ledger, 'receipt', state.receipts, () => state.receiptBytes > MAX_RECEIPT_BYTES);
}

function expire(
  ledger: Ledger,
  kind: 'pin' | 'receipt',
  records: ReadonlyMap<string, { readonly createdMs: number }>,
  isTooLarge: () => boolean,
): void {
  const oldestMs = ledger.clock.wallMs() - ledger.config['idempotency.key.retention.ms'];
  for (const [keyDigest, { createdMs }] of records) {
    if (createdMs >= oldestMs && records.size <= ledger.config['idempotency.max.keys'] && !isTooLarge())
      return;
    if (ledger.isAppendFull) return;
    ledger.write({ key: [kind, keyDigest], value: null } as Entry);
  }
}
