import type { Admin } from '@highwater/client';
import { keyOf } from '@highwater/client/internal';
import type { AdminTask } from '../tool.ts';
import { counted } from '../units.ts';
import { formatReassignments, readReassignments, readTopicsToMove } from './files.ts';
import type { ReassignAction, ReassignOptions } from './options.ts';
import { movesTable } from './tables.ts';
import { carryOut, currentReplicas, type Job, targetOf, watch } from './watch.ts';

const NO_MOVES = 'No partition is being moved.';

export const ACTIONS: Record<ReassignAction, AdminTask<ReassignOptions>> = {
  async generate(admin, { topicsToMoveJsonFile = '', brokerIds }) {
    const chosen = await readTopicsToMove(topicsToMoveJsonFile);
    const topics = chosen.map(({ topic }) => topic);
    const planned = await admin.balance({ topics, brokers: brokerIds, dryRun: true });
    const current = await currentReplicas(admin, chosen);
    const proposed = new Map(current);
    for (const move of await admin.listMoves())
      if (current.has(keyOf(move))) proposed.set(keyOf(move), targetOf(move));
    for (const { topic, partition, to } of planned)
      proposed.set(keyOf({ topic, partition }), { topic, partition, replicas: to });
    return [
      'Current partition replica assignment',
      formatReassignments([...current.values()]),
      '',
      'Proposed partition reassignment configuration',
      formatReassignments([...proposed.values()]),
    ];
  },

  async execute(admin, options) {
    await carryOut(admin, options, await jobOf(admin, options));
    return [];
  },

  async verify(admin, { reassignmentJsonFile = '' }) {
    const wanted = await readReassignments(reassignmentJsonFile);
    const moving = new Set((await admin.listMoves()).map(keyOf));
    const current = await currentReplicas(admin, wanted);
    return wanted.map((item) => {
      const name = keyOf(item);
      const replicas = current.get(name)?.replicas.join();
      if (!moving.has(name) && replicas === item.replicas.join())
        return `Reassignment of partition ${name} is completed.`;
      process.exitCode = 1;
      if (moving.has(name)) return `Reassignment of partition ${name} is still in progress.`;
      if (replicas === undefined) return `Partition ${name} does not exist.`;
      return `Partition ${name} is not being moved, and is on ${replicas} rather than ${item.replicas.join()}.`;
    });
  },

  async cancel(admin, { reassignmentJsonFile: file, topic }) {
    let partitions = file === undefined ? undefined : await readReassignments(file);
    if (topic !== undefined) partitions = [...(await currentReplicas(admin, [{ topic }])).values()];
    const cancelled = await admin.cancelMoves(partitions);
    if (cancelled.length === 0) return ['There was no move to cancel.'];
    return [`Cancelled ${counted(cancelled.length, 'move')}: ${cancelled.map(keyOf).join(', ')}.`];
  },

  async list(admin) {
    const moves = await admin.listMoves();
    return moves.length > 0 ? movesTable(moves) : [NO_MOVES];
  },

  async watch(admin) {
    const moves = await admin.listMoves();
    if (moves.length === 0) return [NO_MOVES];
    await watch(admin, moves.map(targetOf));
    return [];
  },
};

async function jobOf(
  admin: Admin,
  { reassignmentJsonFile: file, topic = '', replicationFactor = 0 }: ReassignOptions,
): Promise<Job> {
  if (file === undefined) {
    return {
      start: (options) => admin.setReplicationFactor(topic, replicationFactor, options),
      includes: (move) => move.topic === topic,
      idle: `Every partition of ${topic} has ${counted(replicationFactor, 'replica')}, or is on its way to that.`,
    };
  }
  const wanted = await readReassignments(file);
  const names = new Set(wanted.map(keyOf));
  return {
    start: (options) => admin.reassignPartitions(wanted, options),
    includes: (move) => names.has(keyOf(move)),
    idle: 'Every partition is where the file puts it, or on its way there.',
  };
}
