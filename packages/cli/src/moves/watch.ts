import { setTimeout as sleep } from 'node:timers/promises';
import type { Admin } from '@highwater/client';
import { keyOf, retryFor } from '@highwater/client/internal';
import {
  isInternalTopic,
  type MoveDescription,
  type MoveOptions,
  type PlannedMove,
  type Reassignment,
} from '@highwater/protocol';
import { printLines, reportError } from '../output.ts';
import { counted } from '../units.ts';
import type { MovingOptions } from './options.ts';
import { displayProgress } from './progress.ts';
import { planTable } from './tables.ts';

const POLL_MS = 250;
/** Listing moves costs the cluster more when there are many, so the poll slows down with their number. */
const POLL_MS_PER_MOVE = 0.5;
const OUTAGE_LIMIT_MS = 60_000;

/** The moves that one command starts and then watches. */
export interface Job {
  start(options: MoveOptions): Promise<PlannedMove[]>;
  /** Whether a move that is under way belongs to this job, as it does when the command is run again. */
  includes(move: MoveDescription): boolean;
  /** What to say when there is nothing to move. */
  readonly idle: string;
}

/** Starts the moves and watches them, as the options ask. Resolves to whether all are known to be done. */
export async function carryOut(
  admin: Admin,
  { throttle, dryRun, wait }: MovingOptions,
  job: Job,
): Promise<boolean> {
  const planned = await job.start({ throttleBytesPerSecond: throttle, dryRun });
  if (planned.length > 0) await printLines(planTable(planned));
  if (dryRun) {
    await printLines([planned.length > 0 ? 'Nothing was changed, as this is a dry run.' : job.idle]);
    return false;
  }

  const underWay = (await listThroughOutage(admin)).filter(job.includes);
  // Internal topics are left out here and in `watch`, since the controller may change their moves at any time.
  const stale = underWay.filter(
    (move) => move.throttleBytesPerSecond !== throttle && !isInternalTopic(move.topic),
  );
  if (throttle !== undefined && stale.length > 0) await admin.throttleMoves(throttle, stale);
  const wanted = [
    ...planned.map(({ topic, partition, to }) => ({ topic, partition, replicas: to })),
    ...underWay.map(targetOf),
  ];
  if (wanted.length === 0) await printLines([job.idle]);
  else if (wait) return watch(admin, wanted);
  else
    await printLines(['The cluster carries on. To see how far it is: highwater reassign-partitions --list']);
  return wanted.length === 0;
}

export function targetOf({ topic, partition, target }: MoveDescription): Reassignment {
  return { topic, partition, replicas: target };
}

/**
 * Shows progress until none of the partitions is moving. Resolves to whether all of them ended on the wanted
 * replicas.
 */
export async function watch(admin: Admin, wanted: readonly Reassignment[]): Promise<boolean> {
  await printLines(['Ctrl-C stops only the watching. The cluster carries on.']);
  const totals = new Map(wanted.map((item) => [keyOf(item), 0]));
  const display = displayProgress(process.stdout);
  const noted = new Set<string>();
  try {
    for (;;) {
      const all = await listThroughOutage(admin);
      const moves = all.filter((move) => totals.has(keyOf(move)));
      let leftBytes = 0;
      for (const move of moves) {
        const { totalBytes, copiedBytes, blocked } = move;
        if (totalBytes !== null) totals.set(keyOf(move), totalBytes);
        leftBytes += (totals.get(keyOf(move)) ?? 0) - (copiedBytes ?? 0);
        // Each reason is shown once, since one broker that is down blocks many moves.
        if (blocked && !noted.has(blocked)) display.note(`${keyOf(move)} is blocked. ${blocked}`);
        if (blocked) noted.add(blocked);
      }
      const totalBytes = [...totals.values()].reduce((sum, bytes) => sum + bytes, 0);
      display.show({
        done: totals.size - moves.length,
        count: totals.size,
        copiedBytes: totalBytes - leftBytes,
        totalBytes,
      });
      if (moves.length === 0) break;
      await sleep(POLL_MS + all.length * POLL_MS_PER_MOVE);
    }
  } finally {
    display.stop();
  }
  return reportEnds(
    admin,
    wanted.filter(({ topic }) => !isInternalTopic(topic)),
  );
}

async function reportEnds(admin: Admin, wanted: readonly Reassignment[]): Promise<boolean> {
  const topics = new Set((await throughOutage(() => admin.listTopics())).map(({ name }) => name));
  const kept = wanted.filter(({ topic }) => topics.has(topic));
  const current = await throughOutage(() => currentReplicas(admin, kept));
  const misplaced = new Set(
    kept.filter((item) => current.get(keyOf(item))?.replicas.join() !== item.replicas.join()).map(keyOf),
  );
  if (misplaced.size === 0) return true;
  reportError(
    `${counted(misplaced.size, 'move')} did not end as planned, as another request cancelled or changed ${[...misplaced].slice(0, 10).join(', ')}.`,
  );
  return false;
}

/**
 * Returns the replicas of every partition of the items' topics, by the partition's name. Replicas that a move is adding
 * are left out.
 */
export async function currentReplicas(
  admin: Admin,
  items: readonly { topic: string }[],
): Promise<Map<string, Reassignment>> {
  const found = new Map<string, Reassignment>();
  for (const topic of new Set(items.map((item) => item.topic))) {
    for (const { partition, replicas, move } of (await admin.describeTopic(topic)).partitions)
      found.set(keyOf({ topic, partition }), {
        topic,
        partition,
        replicas: replicas.filter((id) => !move?.adding.includes(id)),
      });
  }
  return found;
}

function listThroughOutage(admin: Admin): Promise<MoveDescription[]> {
  return throughOutage(() => admin.listMoves());
}

/** Retries a read through an outage, since a broker may well stop or die during a long move. */
export function throughOutage<Result>(read: () => Promise<Result>): Promise<Result> {
  return retryFor(OUTAGE_LIMIT_MS, read);
}
