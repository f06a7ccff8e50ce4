import { HighwaterError } from '@highwater/protocol';
import {
  type Cursor,
  type CursorPosition,
  type KeyedCommit,
  type KeyedOffset,
  type RefusedOffset,
  splitPartitionKey,
} from '@highwater/rpc';
import type { HttpMemberRecord } from '../../log/records.ts';
import type { StoredGroup } from '../../log/state.ts';
import { resumeOffset } from '../../offsets/offset-metadata-manager.ts';

// These functions decide which offsets an HTTP member's cursor may commit, alone or in a transaction.

const NOT_OWNED = 'The member does not own this partition, or has not all along since this cursor was given.';

/**
 * The offsets that a plain commit moves, and those that it is refused. With none given, it commits the
 * cursor's positions.
 */
export function offsetsToCommit(
  group: StoredGroup,
  member: HttpMemberRecord,
  cursor: Cursor,
  given?: readonly KeyedOffset[],
): { accepted: KeyedCommit[]; refused: RefusedOffset[] } {
  const accepted: KeyedCommit[] = [];
  const refused: RefusedOffset[] = [];
  for (const [key, offset] of given ?? offsetsOf(cursor)) {
    const committed = resumeOffset(group, key) ?? -1;
    const position = cursor.positions.get(key);
    const moves = offset > committed || position?.rewoundFrom === committed;
    // An old cursor that is sent again is behind the committed offsets, which is no fault.
    if (!moves && !given) continue;
    if (!position || position.assignmentEpoch !== member.grants[key]) refused.push([key, offset, NOT_OWNED]);
    else if (moves) accepted.push([key, { offset, validInEpoch: position.validInEpoch }]);
    else if (offset < committed)
      refused.push([
        key,
        offset,
        `The group has committed ${committed}, and only a reset moves an offset back.`,
      ]);
  }
  return { accepted, refused };
}

function offsetsOf({ positions }: Cursor): KeyedOffset[] {
  return Array.from(positions, ([key, { offset }]) => [key, offset]);
}

export function staleCursor(cause: string): HighwaterError {
  return new HighwaterError(
    'STALE_CURSOR',
    `${cause} Drop the work that is not committed, and poll with no cursor to resume at the committed offsets.`,
  );
}

/**
 * A repeated poll gives another cursor with the same sequence number, so only the digest shows that this very
 * cursor has committed.
 */
export function checkUnused(
  { usedCursor }: HttpMemberRecord,
  { turn: sequence, digest }: NonNullable<HttpMemberRecord['usedCursor']>,
): void {
  if (digest === usedCursor?.digest) {
    throw new HighwaterError(
      'CURSOR_ALREADY_USED',
      'This cursor has served a committed transaction. Poll with it for a new one.',
    );
  }
  if (sequence <= (usedCursor?.turn ?? 0))
    throw staleCursor('The member has committed a transaction with another cursor that is no older.');
}

/**
 * The offsets that a transaction moves. One bad offset fails the whole transaction, since its records rest on
 * all of them.
 */
export function offsetsToTransact(
  group: StoredGroup,
  member: HttpMemberRecord,
  cursor: Cursor,
  given: readonly KeyedOffset[] | undefined,
): KeyedCommit[] {
  for (const [key, { assignmentEpoch }] of cursor.positions) {
    if (assignmentEpoch !== member.grants[key])
      throw staleCursor(
        `The member has lost partition ${splitPartitionKey(key).partition} since this cursor was given.`,
      );
  }
  const moved: KeyedCommit[] = [];
  for (const [key, offset] of given ?? offsetsOf(cursor)) {
    const { partition } = splitPartitionKey(key);
    const position = cursor.positions.get(key);
    if (!position)
      throw staleCursor(`An offset is given for partition ${partition}, which the cursor does not hold.`);
    const committed = resumeOffset(group, key);
    if (committed !== null && offset < committed && position.rewoundFrom !== committed)
      throw staleCursor(
        `The group has committed ${committed} in partition ${partition}, which is past ${offset}.`,
      );
    if (!given && position.rewoundFrom !== committed) checkAdjoins(position, committed ?? 0, partition);
    // After an unclean election has cut the log, the same offset stands for other records.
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
