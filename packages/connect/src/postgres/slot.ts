import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { ConnectError } from '../errors.ts';
import { NEW_SNAPSHOT_ADVICE } from './changes.ts';
import { parseLsn } from './replication.ts';
import type { Session } from './session.ts';

const TAKEOVER_POLL_MS = 50;

export interface SlotState {
  confirmedLsn: string | null;
  isLost: boolean;
  isOfThisDatabase: boolean;
}

/** A slot's name is only letters, digits and underscores, so it is safe inside quotes. */
export function defaultSlotOf(connector: string): string {
  const plain = `highwater_${connector}`.toLowerCase().replace(/\W/g, '_');
  return plain.length <= 63 ? plain : `${plain.slice(0, 54)}_${digestOf(connector).toString('hex', 0, 4)}`;
}

export async function slotState(session: Session, slot: string): Promise<SlotState | undefined> {
  const [state] = await session.query<SlotState>(
    `SELECT confirmed_flush_lsn AS "confirmedLsn", wal_status = 'lost' AS "isLost",
      database = current_database() AS "isOfThisDatabase" FROM pg_replication_slots WHERE slot_name = '${slot}'`,
  );
  return state;
}

/** Ends the connection of an earlier owner, so that one that was only frozen can no longer drop or move the slot. */
export async function takeOver(session: Session, slot: string, signal: AbortSignal): Promise<void> {
  const [high, low] = [0, 4].map((offset) => digestOf(slot).readUInt32BE(offset) >>> 1);
  for (;;) {
    const [lock] = await session.query<{ isMine: boolean }>(
      `SELECT pg_try_advisory_lock(${high}, ${low}) AS "isMine"`,
    );
    if (lock?.isMine) return;
    await session.query(
      `SELECT pg_terminate_backend(pid) FROM pg_locks WHERE locktype = 'advisory' AND classid = ${high} AND objid = ${low}
        AND objsubid = 2 AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`,
    );
    await sleep(TAKEOVER_POLL_MS, undefined, { signal });
  }
}

/** Makes the slot afresh, and leaves the session in a transaction that sees all before the LSN that it resolves to. */
export async function recreateSlot(session: Session, slot: string): Promise<string> {
  await session.query(
    `SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE slot_name = '${slot}'`,
  );
  await session.query('BEGIN READ ONLY ISOLATION LEVEL REPEATABLE READ');
  const [created] = (await session.query(
    `CREATE_REPLICATION_SLOT "${slot}" LOGICAL pgoutput USE_SNAPSHOT`,
  )) as [{ consistent_point: string }];
  return created.consistent_point;
}

/** The server would go on from wherever the slot is, without a word about what lies between. */
export function checkSlot(slot: string, state: SlotState | undefined, storedLsn: string): void {
  let fault: string | undefined;
  if (!state) fault = 'no longer exists';
  else if (state.isLost) fault = 'fell more than max_slot_wal_keep_size behind';
  else if (!state.confirmedLsn || parseLsn(state.confirmedLsn) > parseLsn(storedLsn))
    fault = 'was made again, or moved on by something else';
  if (fault) {
    throw new ConnectError(
      `The replication slot ${slot} ${fault}, so the changes after ${storedLsn} are lost. ${NEW_SNAPSHOT_ADVICE}`,
    );
  }
}

function digestOf(text: string): Buffer {
  return createHash('sha256').update(text).digest();
}
