// What the two modes do alike with the replication slot.
import type { SourceBatch, SourceContext } from '../types.ts';
import type { Config } from './config.ts';
import type { Table } from './inspect.ts';
import type { PostgresPosition } from './position.ts';
import { identify, type System, timelineOf } from './resume.ts';
import { Session } from './session.ts';
import { dropSlot, openSnapshot, takeOver } from './slot.ts';
import type { Watcher } from './watcher.ts';

/** Before version 18, a slot fails with this state at a change from a time when its publication did not exist. */
export const UNDEFINED_OBJECT = '42704';

export type Batches<Result = void> = AsyncGenerator<SourceBatch<PostgresPosition>, Result>;

export interface Setup {
  config: Config;
  context: SourceContext<PostgresPosition>;
  watcher: Watcher;
  /** The part of the position that says which database, slot and snapshot it belongs to. */
  origin: Omit<PostgresPosition, 'stream'>;
}

interface NewSlot {
  lsn: string;
  /** The backend that holds the snapshot. */
  pid: number;
  timeline: number | undefined;
  /** The tables as they were before the snapshot, so that a later read of the catalog shows all DDL since. */
  tables: readonly Table[];
}

export function connect({ config, watcher }: Setup): Promise<Session> {
  return Session.open(config.url, watcher.signal, { isReplication: true });
}

/** Gives the source's context, with a `replay` that counts as a snapshot's progress. */
export function watchedContext({ context, watcher }: Setup): Setup['context'] {
  return {
    ...context,
    async *replay(...request) {
      for await (const page of context.replay(...request)) {
        watcher.noteProgress();
        yield page;
      }
    },
  };
}

/**
 * Fences any earlier worker at the database, and then proves that this worker is still the active one. `proof` yields
 * an empty batch, which the cluster refuses from a replaced worker.
 */
export async function* takeSlot(
  { config, origin, watcher }: Setup,
  session: Session,
  proof: Batches,
): Batches<System> {
  const system = await identify(session);
  if (system.database !== origin.database) throw new Error('The URL now leads to another database.');
  await takeOver(session, config.slot, watcher.signal);
  yield* proof;
  return system;
}

/** Makes the slot anew, and leaves the session in its snapshot. */
export async function* createSlot(setup: Setup, session: Session, proof: Batches): Batches<NewSlot> {
  const { slot } = setup.config;
  const timeline = timelineOf(yield* takeSlot(setup, session, proof));
  setup.context.log(
    'info',
    `Creating the replication slot ${slot}, once the transactions that are open have ended.`,
  );
  await dropSlot(session, slot);
  const tables = await setup.watcher.readCatalog();
  return { ...(await openSnapshot(session, slot)), timeline, tables };
}

/** Leaves the session in the snapshot of a temporary slot. */
export async function openLaterSnapshot(
  { config, watcher }: Setup,
  session: Session,
): Promise<Pick<NewSlot, 'lsn' | 'pid'>> {
  // An earlier attempt may still hold a temporary slot, as it waits for a long transaction.
  await takeOver(session, `${config.slot}/copy`, watcher.signal);
  return openSnapshot(session);
}
