import {
  type Admin,
  HighwaterError,
  type PartitionOffset,
  type QueueDescription,
  type QueueReset,
  type QueueSummary,
} from '@highwater/client';
import { hasCode } from '@highwater/client/internal';
import { forEachName } from '../output.ts';
import { printable, tableOf } from '../tables.ts';
import type { AdminTask } from '../tool.ts';
import { counted } from '../units.ts';
import { type Action, changeOf, hasChange, positionsOf, type QueuesOptions } from './options.ts';

type NewOffset = PartitionOffset & { queue: string };

const COUNTS = 'WAITING DELAYED LOCKED DEAD OLDEST-AGE-MS';

export const ACTIONS: Record<Action, AdminTask<QueuesOptions>> = {
  async list(admin, { json }) {
    const queues = await admin.listQueues();
    if (json) return [JSON.stringify({ queues })];
    warnOfUnavailable(queues);
    const rows = queues.map((queue) => [queue.name, queue.topics.join(','), ...countsOf(queue)]);
    return rows.length > 0 ? tableOf(`QUEUE TOPICS ${COUNTS}`, rows) : [];
  },

  async describe(admin, { queue, json }) {
    const names = queue ?? (await admin.listQueues()).map(({ name }) => name);
    const queues = await forEachName(names, (name) => admin.describeQueue(name));
    if (json) return [JSON.stringify({ queues })];
    warnOfUnavailable(queues);
    return queues.length > 0 ? [...settingsTable(queues), '', ...partitionsTable(queues)] : [];
  },

  async create(admin, options) {
    const lines = await forEachName(options.queue ?? [], async (name) => {
      if (await exists(admin, name)) {
        if (options.ifNotExists) return [];
        throw new HighwaterError(
          'INVALID_REQUEST',
          `Queue '${name}' already exists. Use --alter to change it.`,
        );
      }
      await admin.alterQueue(name, changeOf(options));
      if (!options.topic)
        console.error(
          printable(
            `Queue '${name}' reads no topic yet, so retention does not wait for it. Add one with --alter --topic, or start a worker.`,
          ),
        );
      return [`Created queue '${name}'.`];
    });
    return lines.flat();
  },

  alter: (admin, options) =>
    forEachName(options.queue ?? [], async (name) => {
      // A misspelt name would otherwise make a new queue, which holds back its topics' retention.
      const { topics } = await admin.describeQueue(name);
      const removed = [...new Set(options.removeTopic)];
      const unread = removed.find((topic) => !topics.includes(topic));
      if (unread !== undefined)
        throw new HighwaterError(
          'UNKNOWN_TOPIC_OR_PARTITION',
          `Queue '${name}' does not read topic '${unread}'.`,
        );
      if (hasChange(options)) await admin.alterQueue(name, changeOf(options));
      for (const topic of removed) await admin.removeQueueTopic(name, topic);
      return `Altered queue '${name}'.`;
    }),

  delete: (admin, { queue = [] }) =>
    forEachName(queue, (name) => admin.deleteQueue(name).then(() => `Deleted queue '${name}'.`)),

  redrive: (admin, { queue = [] }) =>
    forEachName(queue, async (name) => {
      const { redriven, missing } = await admin.redriveQueue(name);
      const sent = `Sent ${counted(redriven, 'dead letter')} back to queue '${name}'.`;
      return missing > 0 ? `${sent} The dead-letter topic no longer has ${missing} more.` : sent;
    }),

  async reset(admin, options) {
    const offsets = (await forEachName(options.queue ?? [], (name) => reset(admin, name, options))).flat();
    if (offsets.length > 0 && !options.execute && !options.dryRun)
      console.error('Nothing was changed. Add --execute to reset the queue.');
    if (options.json) return [JSON.stringify({ offsets })];
    const rows = offsets.map(({ queue, topic, partition, offset }) => [queue, topic, partition, offset]);
    return rows.length > 0 ? tableOf('QUEUE TOPIC PARTITION NEW-OFFSET', rows) : [];
  },
};

async function reset(admin: Admin, queue: string, options: QueuesOptions): Promise<NewOffset[]> {
  const [to] = positionsOf(options) as [QueueReset['to']];
  const resetAll = async (dryRun: boolean): Promise<NewOffset[]> => {
    const offsets: NewOffset[] = [];
    for (const topic of new Set(options.topic ?? [undefined])) {
      for (const offset of await admin.resetQueue(queue, { to, topic, dryRun }))
        offsets.push({ queue, ...offset });
    }
    return offsets;
  };
  // A dry run comes first, so that a misspelt topic does not leave the reset half done.
  const planned = await resetAll(true);
  return options.execute ? resetAll(false) : planned;
}

async function exists(admin: Admin, name: string): Promise<boolean> {
  try {
    await admin.describeQueue(name);
    return true;
  } catch (error) {
    if (hasCode(error, 'GROUP_ID_NOT_FOUND')) return false;
    throw error;
  }
}

function countsOf(counts: QueueSummary | QueueDescription['partitions'][number]): (number | null)[] {
  return [counts.waiting, counts.delayed, counts.locked, counts.dead, counts.oldestAgeMs];
}

function settingsTable(queues: readonly QueueSummary[]): string[] {
  return tableOf(
    'QUEUE MAX-ATTEMPTS LOCK-MS BACKOFF-INITIAL-MS BACKOFF-MULTIPLIER BACKOFF-MAX-MS ORDER-BY-KEY DEAD-LETTER-TOPIC',
    queues.map(({ name, maxAttempts, lockMs, backoff, orderByKey, deadLetterTopic }) => [
      name,
      maxAttempts,
      lockMs,
      backoff.initialMs,
      backoff.multiplier,
      backoff.maxMs,
      orderByKey,
      deadLetterTopic,
    ]),
  );
}

function partitionsTable(queues: readonly QueueDescription[]): string[] {
  const rows = queues.flatMap(({ name, partitions }) =>
    partitions.map((entry) => [name, entry.topic, entry.partition, entry.startOffset, ...countsOf(entry)]),
  );
  return tableOf(`QUEUE TOPIC PARTITION START-OFFSET ${COUNTS}`, rows);
}

function warnOfUnavailable(queues: readonly QueueSummary[]): void {
  for (const { name, unavailable = [] } of queues) {
    for (const { topic, partition, detail } of unavailable)
      console.error(printable(`The counts of queue '${name}' leave out ${topic}-${partition}: ${detail}`));
  }
}
