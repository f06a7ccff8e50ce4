import { HighwaterError } from '@highwater/protocol';
import {
  type Cursor,
  type CursorPosition,
  type KeyedCommit,
  type KeyedOffset,
  splitPartitionKey,
} from '@highwater/rpc';
import type { MemberRecord } from '../log/records.ts';
import type { StoredGroup } from '../log/state.ts';
import { resumeOffset } from './ledger.ts';

export function staleCursor(cause: string): HighwaterError {
  return new HighwaterError(
    'STALE_CURSOR',
    `${cause} Drop the work that is not committed, and poll with no cursor to resume at the committed offsets.`,
  );
}

/** A repeated poll gives another cursor of the same turn, so only the digest shows that this one has committed. */
export function checkUnused(
  { usedCursor }: MemberRecord,
  { turn, digest }: NonNullable<MemberRecord['usedCursor']>,
): void {
  if (digest === usedCursor?.digest) {
    throw new HighwaterError(
      'CURSOR_ALREADY_USED',
      'This cursor has served a committed transaction. Poll with it for a new one.',
    );
  }
  if (turn <= (usedCursor?.turn ?? 0))
    throw staleCursor('The member has committed a transaction with another cursor that is no older.');
}

/** The offsets that a transaction moves. Unlike a plain commit it is refused whole, since its records rest on all of them. */
export function offsetsToTransact(
  group: StoredGroup,
  member: MemberRecord,
  { positions }: Cursor,
  given: readonly KeyedOffset[] | undefined,
): KeyedCommit[] {
  for (const [key, { assignmentEpoch }] of positions) {
    if (assignmentEpoch !== member.grants[key])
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
    if (!given && position.rewoundFrom !== committed) checkAdjoins(position, committed ?? 0, partition);
    // After a cut, the same offset stands for other records.
    if (offset >= 0 && (offset !== committed || position.rewoundFrom === committed))
      moved.push([key, { offset, validInEpoch: position.validInEpoch }]);
  }
  return moved;
}

/** A cursor alone stands for the records of its own poll, so its commit must neither skip others nor repeat any. */
function checkAdjoins({ readFrom, pendingFrom }: CursorPosition, committed: number, partition: number): void {
  if (pendingFrom !== undefined && committed <= pendingFrom) {
    throw staleCursor(
      `An earlier poll's records in partition ${partition} are not committed. A transaction that covers several polls must give its offsets.`,
    );
  }
  if (readFrom !== undefined && readFrom < committed) {
    throw staleCursor(
      `The group has committed ${committed} in partition ${partition}, and this cursor's poll began at ${readFrom}.`,
    );
  }
}
