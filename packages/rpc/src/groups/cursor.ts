import { createHash, createHmac, timingSafeEqual } from 'node:crypto';
import { HighwaterError } from '@highwater/protocol';
import { type PartitionKey, partitionKey, splitPartitionKey } from '../routes/broker.ts';

/** Stands for a partition's first offset, until a read finds out which that is. */
export const EARLIEST = -2;

export const DIGEST_LENGTH = 22;
const SECRET_TAG_LENGTH = 6;
const ABSENT = -1;
/** A position is encoded as a row of numbers: its partition, assignment epoch and offset, and then these fields. */
const OPTIONAL_FIELDS = ['rewoundFrom', 'readFrom', 'pendingFrom', 'validInEpoch'] as const;

export interface CursorPosition {
  /**
   * The epoch in which the member was given the partition. Once the partition has been taken away, the
   * position is void.
   */
  readonly assignmentEpoch: number;
  readonly offset: number;
  /** The log was cut below this offset, so a commit may go back from it. */
  readonly rewoundFrom?: number | undefined;
  /** Where this cursor's poll began, if it returned records of the partition. */
  readonly readFrom?: number | undefined;
  /**
   * Where the last earlier poll with records of the partition began, until the group is seen to have
   * committed past that.
   */
  readonly pendingFrom?: number | undefined;
  /**
   * A leader epoch in which the offset was a position in the log. A later unclean election may have cut the
   * log below the offset.
   */
  readonly validInEpoch?: number | undefined;
}

/** Where a member is in its partitions. The client holds it, so that brokers need hold nothing. */
export interface Cursor {
  /** This is `digestOf(group, member)`. */
  readonly owner: string;
  readonly session: string;
  /** Tells which secret signed the cursor. The cursors of release 0.1.0 have none. */
  readonly secretTag?: string | undefined;
  /** Counts the session's polls. It orders cursors, and lets each poll start with another partition. */
  readonly sequence: number;
  readonly positions: ReadonlyMap<PartitionKey, CursorPosition>;
}

export function digestOf(...parts: string[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('base64url').slice(0, DIGEST_LENGTH);
}

/** `secret` is the session's, which only the coordinator and the brokers see. */
export function encodeCursor(cursor: Cursor, secret: string): string {
  const byTopic = new Map<string, number[][]>();
  for (const [key, position] of cursor.positions) {
    const { topicId, partition } = splitPartitionKey(key);
    if (!byTopic.has(topicId)) byTopic.set(topicId, []);
    const optional = OPTIONAL_FIELDS.map((field) => position[field] ?? ABSENT);
    while (optional.at(-1) === ABSENT) optional.pop();
    byTopic.get(topicId)?.push([partition, position.assignmentEpoch, position.offset, ...optional]);
  }
  const payload = Buffer.from(
    JSON.stringify([cursor.owner, cursor.session, cursor.sequence, [...byTopic], tagOf(secret)]),
  ).toString('base64url');
  return `${payload}.${signatureOf(payload, secret)}`;
}

/** Checks the cursor's shape and owner. Only `verifyCursor` shows that the cursor is genuine. */
export function decodeCursor(text: string, owner: string): Cursor {
  const cursor = parse(text);
  if (!cursor) throw invalidCursor('is not one that a poll gave');
  if (cursor.owner !== owner) throw invalidCursor('is that of another group or member');
  return cursor;
}

/**
 * Whether an earlier secret signed the cursor. A join that arrives after its member has expired makes the
 * member anew, in the same session and with another secret.
 */
export function isOfEarlierJoin({ secretTag }: Cursor, secret: string): boolean {
  return secretTag !== undefined && secretTag !== tagOf(secret);
}

export function verifyCursor(text: string, secret: string): void {
  const [payload = '', signature = ''] = text.split('.');
  if (!timingSafeEqual(Buffer.from(signature), Buffer.from(signatureOf(payload, secret)))) {
    throw invalidCursor('has been altered');
  }
}

function tagOf(secret: string): string {
  return digestOf(secret).slice(0, SECRET_TAG_LENGTH);
}

function signatureOf(payload: string, secret: string): string {
  return createHmac('sha256', secret).update(payload).digest('base64url').slice(0, DIGEST_LENGTH);
}

function parse(text: string): Cursor | undefined {
  const [, payload] = /^([\w-]+)\.[\w-]{22}$/.exec(text) ?? [];
  try {
    const [owner, session, sequence, topics, secretTag] = JSON.parse(
      Buffer.from(payload ?? '', 'base64url').toString(),
    );
    const positions = new Map<PartitionKey, CursorPosition>();
    for (const [topicId, rows] of topics) {
      for (const row of rows) {
        if (typeof topicId !== 'string' || row.length < 3 || !row.every(Number.isSafeInteger))
          return undefined;
        const [partition, assignmentEpoch, offset, ...optional] = row;
        const position: { -readonly [Field in keyof CursorPosition]: CursorPosition[Field] } = {
          assignmentEpoch,
          offset,
        };
        for (const [at, field] of OPTIONAL_FIELDS.entries())
          position[field] = optional[at] === ABSENT ? undefined : optional[at];
        positions.set(partitionKey(topicId, partition), position);
      }
    }
    return typeof session === 'string' && Number.isSafeInteger(sequence)
      ? { owner, session, secretTag, sequence, positions }
      : undefined;
  } catch {
    return undefined;
  }
}

function invalidCursor(fault: string): HighwaterError {
  return new HighwaterError(
    'INVALID_CURSOR',
    `The cursor ${fault}. Send it exactly as received, or poll with none to resume at the committed offsets.`,
  );
}
