import { REGISTRY_LIMITS } from '../api.ts';
import { RegistryError } from '../registry-error.ts';
import type { Entry } from './entries.ts';
import type { RegistryState } from './registry-state.ts';

/** What a change appends, as one batch, and what its caller is then told. With no entries, nothing needs to change. */
export interface Decision<Result> {
  readonly entries: readonly Entry[];
  readonly result: Result;
}

/** A change that takes no more room is allowed even in a full registry, so that room can be made. */
export function checkRoomFor(state: RegistryState, entries: readonly Entry[]): void {
  const growthBytes = state.growthOf(entries);
  if (growthBytes <= 0 || state.sizeBytes + growthBytes <= REGISTRY_LIMITS.maxBytes) return;
  throw new RegistryError(
    'notPermitted',
    `The registry is full: it holds ${state.sizeBytes} of at most ${REGISTRY_LIMITS.maxBytes} bytes, and this change needs ${growthBytes}. Delete unused subjects permanently.`,
  );
}
