import { HighwaterError } from '@highwater/protocol';
import { type Cursor, type KeyedCommit, type KeyedOffset, splitPartitionKey } from '@highwater/service';
import type { MemberRecord } from '../log/records.ts';
import type { StoredGroup } from '../log/state.ts';
import { resumeOffset } from './ledger.ts';

export function staleCursor(cause: string): HighwaterError {
  return new HighwaterError(
    'STALE_CURSOR',
    `${cause} Drop the work that is not committed, and poll with no cursor to resume at the committed offsets.`,
  );
}

/** The offsets that a transaction moves. Unlike a plain commit it is refused whole, since its records rest on all of them. */
export function offsetsToTransact(
  group: StoredGroup,
  member: MemberRecord,
  { turn, positions }: Cursor,
  given: readonly KeyedOffset[] | undefined,
): KeyedCommit[] {
  if (turn <= (member.usedTurn ?? 0)) {
    throw new HighwaterError(
      'CURSOR_ALREADY_USED',
      'This cursor, or a later one, has served a committed transaction. Poll again for a new one.',
    );
  }
  for (const [key, { grant }] of positions) {
    if (grant !== member.grants[key])
      throw staleCursor(
        `The member has lost partition ${splitPartitionKey(key).partition} since this cursor was given.`,
      );
  }
  const moved: KeyedCommit[] = [];
  for (const [key, offset] of given ?? Array.from(positions, ([key, at]) => [key, at.offset] as const)) {
    const { partition } = splitPartitionKey(key);
    const position = positions.get(key);
    if (!position)
      throw staleCursor(`An offset is given for partition ${partition}, which the cursor does not hold.`);
    const committed = resumeOffset(group, key);
    if (committed !== null && offset < committed && position.rewoundFrom !== committed)
      throw staleCursor(
        `The group has committed ${committed} in partition ${partition}, which is past ${offset}.`,
      );
    if (offset >= 0 && offset !== committed) moved.push([key, { offset }]);
  }
  return moved;
}
