import { HighwaterError } from '@highwater/protocol';
import { epochOfCommit, type KeyedCommit, offsetAfterCuts } from '@highwater/rpc';
import type { GroupContext } from './context.ts';
import { fromEarliest, namePartitions } from './offsets.ts';

/** Moves each commit that lies beyond a truncation by an unclean election back to the truncation point (KIP-320). */
export async function rewindCutCommits(
  context: GroupContext,
  commits: readonly KeyedCommit[],
): Promise<KeyedCommit[]> {
  const epochs = new Map(commits.map(([key, commit]) => [key, epochOfCommit(commit)]));
  const suspects = namePartitions(context)(epochs.keys())
    .map(fromEarliest)
    .filter(({ id, key }) => context.multiReader.mayBePastCut(id, epochs.get(key)));
  if (suspects.length === 0) return [...commits];
  const { ranges } = await context.multiReader.finders.read_committed.probe(suspects, false);
  const unanswered = suspects.find(({ key }) => !ranges.has(key))?.id;
  if (unanswered) {
    throw new HighwaterError(
      'LEADER_NOT_AVAILABLE',
      `The group's offset in ${unanswered.topic}-${unanswered.partition} is older than an unclean election, and no leader can say where that cut the log.`,
    );
  }
  return commits.map(([key, commit]) => {
    const range = ranges.get(key);
    return [
      key,
      range ? { ...commit, offset: offsetAfterCuts(range, commit.offset, epochs.get(key)) } : commit,
    ];
  });
}
