import type { CoordinatorConfig } from '@highwater/config';
import { HighwaterError } from '@highwater/protocol';
import type { CoordinatorContext } from './context.ts';

// The coordinator holds its state in memory, so whatever clients can add to it has a limit.

const MAX_MEMBERS = 100_000;

type Limit = `coordinator.max.${'groups' | 'offsets' | 'metadata.bytes'}`;

export function checkLimit(config: CoordinatorConfig, what: string, count: number, limit: Limit): void {
  if (count <= config[limit]) return;
  throw new HighwaterError(
    'POLICY_VIOLATION',
    `The coordinator holds at most ${config[limit]} ${what} (${limit}). Delete unused groups, or set offsets.retention.minutes so that they expire.`,
  );
}

export function checkRoomForMetadata({ config, state }: CoordinatorContext, addedBytes: number): void {
  if (addedBytes <= 0) return;
  checkLimit(config, 'bytes of metadata', state.metadataBytes + addedBytes, 'coordinator.max.metadata.bytes');
}

export function checkRoomForMember({ state }: CoordinatorContext): void {
  if (state.memberCount < MAX_MEMBERS) return;
  throw new HighwaterError('POLICY_VIOLATION', `The coordinator holds at most ${MAX_MEMBERS} members.`);
}

export function checkSessionTimeout({ config }: CoordinatorContext, timeoutMs: number): void {
  const minMs = config['group.min.session.timeout.ms'];
  const maxMs = config['group.max.session.timeout.ms'];
  if (timeoutMs >= minMs && timeoutMs <= maxMs) return;
  throw new HighwaterError(
    'INVALID_SESSION_TIMEOUT',
    `The session timeout is ${timeoutMs} ms. It must be from ${minMs} to ${maxMs}.`,
  );
}
