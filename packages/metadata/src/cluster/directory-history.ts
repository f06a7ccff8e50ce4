// A copy of a log directory has the original's id, so the two are told apart by their histories of epochs. See
// docs/internals/replication.md.

import type { DirectoryHistory } from './records.ts';

const MAX_INCARNATIONS = 16;

export function epochOf(history: DirectoryHistory): number {
  return history.at(-1)?.[1] ?? 0;
}

export function withNextEpoch(history: DirectoryHistory, incarnation: string): DirectoryHistory {
  const earlier = history.filter(([other]) => other !== incarnation);
  return [...earlier, [incarnation, epochOf(history) + 1] as const].slice(-MAX_INCARNATIONS);
}

/**
 * Compares a directory's `own` history with the one that the metadata has for its id. An old copy is behind that
 * history, and a fork is a copy that has since run by itself.
 */
export function compareHistories(
  own: DirectoryHistory,
  known: DirectoryHistory,
): 'current' | 'old copy' | 'fork' {
  if (leadsTo(known, own)) return 'current';
  return leadsTo(own, known) ? 'old copy' : 'fork';
}

/** Whether `later` can have grown out of `earlier`. */
function leadsTo(earlier: DirectoryHistory, later: DirectoryHistory): boolean {
  const [incarnation, epoch = 0] = earlier.at(-1) ?? [];
  if (incarnation === undefined) return true;
  // A full history has dropped its oldest entries, so any epoch before its first may be part of its past.
  if (later.length === MAX_INCARNATIONS && epoch < (later[0]?.[1] ?? 0)) return true;
  return later.some(([other, reached]) => other === incarnation && reached >= epoch);
}
