import { StartupError } from '@highwater/protocol';
import type { StoreUpdate } from '../store/contract.ts';
import { KEYS } from './keys.ts';
import {
  type ClusterRecord,
  type ControllerEpochRecord,
  PROTOCOL_VERSION,
  type StoreGenerationRecord,
} from './records.ts';

/** The records that say which cluster a store belongs to, and whether the store can be trusted. */
export interface StoreHeader {
  readonly cluster?: ClusterRecord;
  readonly secret?: string;
  readonly generation?: StoreGenerationRecord;
  readonly controllerEpoch?: ControllerEpochRecord;
}

const FIELDS = new Map<string, keyof StoreHeader>(
  (['cluster', 'secret', 'generation', 'controllerEpoch'] as const).map((field) => [KEYS[field], field]),
);

/** Applies an update to the header. Throws `StartupError` if the store has a later release's format. */
export function nextStoreHeader(header: StoreHeader, update: StoreUpdate): StoreHeader {
  let next = update.snapshot ? {} : header;
  for (const [key, value] of update.changes) {
    const field = FIELDS.get(key);
    if (field) next = { ...next, [field]: value === null ? undefined : JSON.parse(value) };
  }
  const formatVersion = next.cluster?.format_version ?? PROTOCOL_VERSION;
  if (formatVersion > PROTOCOL_VERSION) {
    throw new StartupError(
      `The metadata store has format version ${formatVersion}, and this release reads up to ${PROTOCOL_VERSION}. Upgrade Highwater.`,
    );
  }
  return next;
}
