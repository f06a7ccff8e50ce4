import type { Pin, PinRequest } from '@highwater/service';
import type { Ledger } from './groups/ledger.ts';

const MAX_EXPIRED_AT_ONCE = 10_000;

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
  const { pins } = ledger.state;
  const oldestMs = ledger.clock.wallMs() - ledger.config['idempotency.key.retention.ms'];
  let expired = 0;
  for (const [keyDigest, { createdMs }] of pins) {
    if (createdMs >= oldestMs && pins.size <= ledger.config['idempotency.max.keys']) return;
    if (expired++ === MAX_EXPIRED_AT_ONCE) return;
    ledger.write({ key: ['pin', keyDigest], value: null });
  }
}
