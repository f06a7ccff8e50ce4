import { createHash, randomBytes } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConnectError } from '../errors.ts';
import { needsSnapshot } from './config.ts';
import { parseLsn } from './replication.ts';
import type { Session } from './session.ts';

const TAKEOVER_POLL_MS = 50;

export interface SlotState {
  confirmedLsn: string | null;
  /** Why the server gave the slot up, if it has. */
  invalidation: string | null;
  isOfThisDatabase: boolean;
}

/** Derives a slot's name from the connector's. It has only letters, digits and underscores, so it is safe in quotes. */
export function defaultSlotOf(connector: string): string {
  const plain = `highwater_${connector}`.toLowerCase().replace(/\W/g, '_');
  return plain.length <= 63 ? plain : `${plain.slice(0, 54)}_${digestOf(connector).toString('hex', 0, 4)}`;
}

export async function slotState(session: Session, slot: string): Promise<SlotState | undefined> {
  const [state] = await session.query<SlotState>(
    `SELECT confirmed_flush_lsn AS "confirmedLsn", database = current_database() AS "isOfThisDatabase",
      coalesce(to_jsonb(s) ->> 'invalidation_reason', CASE wal_status WHEN 'lost' THEN 'wal_removed' END) AS invalidation
      FROM pg_replication_slots s WHERE slot_name = '${slot}'`,
  );
  return state;
}

/** Refuses a slot that this connector did not make. `isInPosition` says whether the position names this slot. */
export async function checkSlotIsFree(session: Session, slot: string, isInPosition: boolean): Promise<void> {
  const existing = await slotState(session, slot);
  if (existing && !(isInPosition && existing.isOfThisDatabase)) {
    throw new ConnectError(
      `The replication slot ${slot} exists, and this connector did not make it. Set slot to another name or, ` +
        `if nothing uses it, run: SELECT pg_drop_replication_slot('${slot}');`,
    );
  }
}

/**
 * Takes an advisory lock for the slot, and ends the connection of any earlier worker that holds it. A worker that was
 * only frozen can then no longer drop or move the slot.
 */
export async function takeOver(session: Session, slot: string, signal: AbortSignal): Promise<void> {
  const [high, low] = [0, 4].map((offset) => digestOf(slot).readUInt32BE(offset) >>> 1);
  for (;;) {
    if (await session.hasRows(`SELECT WHERE pg_try_advisory_lock(${high}, ${low})`)) return;
    await session.query(
      `SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND classid = ${high} AND objid = ${low}
        AND objsubid = 2 AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`,
    );
    await sleep(TAKEOVER_POLL_MS, undefined, { signal });
  }
}

export async function dropSlot(session: Session, slot: string): Promise<void> {
  await session.query(
    `SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = '${slot}'`,
  );
}

/**
 * Makes a slot, and leaves the session in a transaction that sees just what committed before `lsn`. With no name, the
 * slot lasts as long as the session.
 */
export async function openSnapshot(session: Session, slot?: string): Promise<{ lsn: string; pid: number }> {
  const { pid } = await session.queryOne<{ pid: number }>('SELECT pg_backend_pid() AS pid');
  const named = slot ? `"${slot}"` : `highwater_copy_${randomBytes(8).toString('hex')} TEMPORARY`;
  await session.query('BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ');
  const created = await session.queryOne<{ consistent_point: string }>(
    `CREATE_REPLICATION_SLOT ${named} LOGICAL pgoutput USE_SNAPSHOT`,
  );
  return { lsn: created.consistent_point, pid };
}

/**
 * Returns the slot's confirmed LSN, or throws if the slot no longer has every change after `storedLsn`. The server
 * itself would go on from wherever the slot is, and say nothing of the gap.
 */
export function checkSlot(slot: string, state: SlotState | undefined, storedLsn: string): bigint {
  let fault: string;
  if (!state) fault = 'no longer exists';
  else if (state.invalidation === 'wal_removed') fault = 'fell more than max_slot_wal_keep_size behind';
  else if (state.invalidation) fault = `was invalidated (${state.invalidation})`;
  else if (!state.confirmedLsn || parseLsn(state.confirmedLsn) > parseLsn(storedLsn))
    fault = 'was made again, or moved on by something else';
  else return parseLsn(state.confirmedLsn);
  throw needsSnapshot(`The replication slot ${slot} ${fault}, so the changes after ${storedLsn} are lost.`);
}

function digestOf(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
