import type { DirectoryHistory } from './records.ts';

const MAX_INCARNATIONS = 16;

export function epochOf(history: DirectoryHistory): number {
  return history.at(-1)?.[1] ?? 0;
}

export function withNextEpoch(history: DirectoryHistory, incarnation: string): DirectoryHistory {
  const earlier = history.filter(([other]) => other !== incarnation);
  return [...earlier, [incarnation, epochOf(history) + 1] as const].slice(-MAX_INCARNATIONS);
}

/** What a directory is, given the history that the metadata has for its id. A fork is a copy that has run by itself. */
export function compareHistories(
  own: DirectoryHistory,
  known: DirectoryHistory,
): 'current' | 'old copy' | 'fork' {
  if (leadsTo(known, own)) return 'current';
  return leadsTo(own, known) ? 'old copy' : 'fork';
}

function leadsTo(earlier: DirectoryHistory, later: DirectoryHistory): boolean {
  const [incarnation, epoch = 0] = earlier.at(-1) ?? [];
  if (incarnation === undefined) return true;
  // What came before a full history's first entry can no longer be told apart.
  if (later.length === MAX_INCARNATIONS && epoch < (later[0]?.[1] ?? 0)) return true;
  return later.some(([other, reached]) => other === incarnation && reached >= epoch);
}
