// Decides where the replication stream resumes, and detects a database that has lost changes which the topics hold.
import type { ConnectError } from '../errors.ts';
import { needsSnapshot } from './config.ts';
import type { StreamState } from './position.ts';
import { formatLsn, parseLsn } from './replication.ts';
import type { Session } from './session.ts';
import { checkSlot, slotState } from './slot.ts';

/** What `IDENTIFY_SYSTEM` says of the server. */
export interface System {
  /** The server's system identifier and the database's name. */
  database: string;
  timeline: number;
  isStandby: boolean;
  /** The end of the server's write-ahead log. */
  lsn: bigint;
}

export interface Resumption {
  /** Where the stream starts. */
  lsn: bigint;
  /** The slot's `confirmed_flush_lsn`. */
  confirmedLsn: bigint;
  /** The last stored transaction, if the stream must begin with it to prove that the server has it. */
  expected: { commitLsn: string; commitTime?: string } | undefined;
}

export async function identify(session: Session): Promise<System> {
  type Row = Record<'systemid' | 'dbname' | 'timeline' | 'xlogpos', string>;
  const { systemid, dbname, timeline, xlogpos } = await session.queryOne<Row>('IDENTIFY_SYSTEM');
  const isStandby = await session.hasRows('SELECT WHERE pg_is_in_recovery()');
  return { database: `${systemid}/${dbname}`, timeline: Number(timeline), isStandby, lsn: parseLsn(xlogpos) };
}

/** The timeline to store with a position. A standby's can change in the middle of a stream, so it is left out. */
export function timelineOf({ timeline, isStandby }: System): number | undefined {
  return isStandby ? undefined : timeline;
}

export function lostHistory(evidence: string): ConnectError {
  return needsSnapshot(
    `The topics hold changes that the database has lost, as after a restore or a failover to a standby that lagged: ${evidence}.`,
  );
}

/**
 * Says where to stream from. After a failover or a restore, the server may have other transactions below the stored
 * LSN, even on the same timeline. So the stream resumes at the last stored transaction, or at the slot's position if
 * that is later, and whatever follows is new.
 */
export async function resume(
  session: Session,
  slot: string,
  stream: StreamState,
  system: System,
): Promise<Resumption> {
  const { slotLsn } = stream;
  // Release 0.1.0 named a transaction only while it was partly stored, and never gave its commit time.
  const last: Resumption['expected'] = stream.last ?? stream.partial;
  const confirmedLsn = checkSlot(slot, await slotState(session, slot), stream.lsn);
  if (slotLsn && confirmedLsn < parseLsn(slotLsn))
    throw lostHistory(`the slot ${slot} is older than the snapshot at ${slotLsn}`);

  const storedLsn = parseLsn(last?.commitLsn ?? slotLsn ?? stream.lsn);
  const isSlotLater = confirmedLsn > storedLsn;
  const lsn = isSlotLater ? confirmedLsn : storedLsn;
  const expected = isSlotLater ? undefined : last;
  const neededLsn = expected ? lsn + 1n : lsn;
  if (system.lsn < neededLsn)
    throw lostHistory(`its log ends at ${formatLsn(system.lsn)}, before ${stream.lsn}`);

  // The transaction itself is the best proof. Without it, the timelines must show that the server kept the stored LSN.
  if (!expected?.commitTime && stream.timeline !== system.timeline) {
    const switches = await timelineSwitches(session, system.timeline);
    const left = switches.find(({ timeline, lsn }) =>
      stream.timeline ? timeline === stream.timeline : lsn >= confirmedLsn,
    );
    if (stream.timeline && !left)
      throw lostHistory(`its timeline ${system.timeline} does not descend from timeline ${stream.timeline}`);
    if (left && left.lsn < neededLsn)
      throw lostHistory(`it left timeline ${left.timeline} at ${formatLsn(left.lsn)}, before ${stream.lsn}`);
  }
  return { lsn, confirmedLsn, expected };
}

/** Lists each earlier timeline, and the LSN at which the server left it. */
async function timelineSwitches(
  session: Session,
  current: number,
): Promise<{ timeline: number; lsn: bigint }[]> {
  if (current === 1) return [];
  const [history] = await session.query<{ content: string | Buffer }>(`TIMELINE_HISTORY ${current}`);
  return [...String(history?.content).matchAll(/^(\d+)\t(\w+\/\w+)/gm)].map(([, timeline, lsn]) => ({
    timeline: Number(timeline),
    lsn: parseLsn(lsn as string),
  }));
}
