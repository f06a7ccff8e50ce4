import { deadLetterTopicOf } from '@highwater/config';
import {
  type ErrorCode,
  HighwaterError,
  type QueueCounts,
  type QueueDescription,
  type QueueSummary,
} from '@highwater/protocol';
import type { QueueApi } from '../core/queues/api.ts';
import type { AccessControl } from './access-control.ts';
import type { Caller } from './caller.ts';
import { messageFor } from './disclosure.ts';

/** The HTTP front's access rules for queues. A queue's ACLs are those of the group of its name, as in Kafka. */
export function guardQueues(api: QueueApi, access: AccessControl, caller: Caller): QueueApi {
  const requireReads = (queue: string, topics: Iterable<string>): void => {
    caller.require('read', 'group', queue);
    for (const topic of topics) caller.require('read', 'topic', topic);
  };
  const isShown = (topic: string): boolean => caller.may('describe', 'topic', topic);

  function summaryFor<Queue extends QueueSummary>(queue: Queue): Queue {
    const { unavailable: all = [], deadLetterTopic } = queue;
    const unavailable = all
      .filter(({ topic }) => isShown(topic))
      .map((one) => ({
        ...one,
        detail: messageFor(caller, { code: one.code as ErrorCode, message: one.detail }),
      }));
    // The default name follows from the queue's, so it tells nothing.
    const mayName = isShown(deadLetterTopic) || deadLetterTopic === defaultDeadLetterTopic(queue.name);
    return {
      ...queue,
      topics: queue.topics.filter(isShown),
      deadLetterTopic: mayName ? deadLetterTopic : '',
      unavailable: unavailable.length > 0 ? unavailable : undefined,
    };
  }

  function descriptionFor(queue: QueueDescription): QueueDescription {
    if (queue.topics.every(isShown)) return summaryFor(queue);
    const partitions = queue.partitions.filter(({ topic }) => isShown(topic));
    return { ...summaryFor(queue), ...totalOf(partitions), partitions };
  }

  /** A summary's counts include every topic, so those of the shown topics must come from a description. */
  async function listed(queue: QueueSummary): Promise<QueueSummary[]> {
    if (queue.topics.every(isShown)) return [summaryFor(queue)];
    try {
      const { partitions: _, ...summary } = descriptionFor(await api.describe(queue.name));
      return [summary];
    } catch (error) {
      if (error instanceof HighwaterError && error.code === 'GROUP_ID_NOT_FOUND') return [];
      throw error;
    }
  }

  return {
    async receive(request, signal) {
      const { queue, topics } = request;
      requireReads(queue, topics);
      const result = await api.receive(request, signal);
      try {
        // A right can be taken away while a receive waits.
        requireReads(queue, topics);
      } catch (error) {
        await api.giveBack(queue, result.deliveries);
        throw error;
      }
      return result;
    },
    giveBack: (queue, deliveries) => api.giveBack(queue, deliveries),
    settle(queue, settlements) {
      caller.require('read', 'group', queue);
      caller.refuse(caller.whyNotReadUnnamed(api.topicsOfReceipts(settlements)));
      return api.settle(queue, settlements);
    },
    topicsOfReceipts: (settlements) => api.topicsOfReceipts(settlements).filter(isShown),
    async alter(queue, change) {
      caller.require('alterConfigs', 'group', queue);
      for (const topic of change.topics ?? []) caller.require('read', 'topic', topic);
      if (change.deadLetterTopic !== undefined)
        caller.refuse(access.whyNotDeadLetterTopic(caller, queue, change.deadLetterTopic));
      return descriptionFor(await api.alter(queue, change));
    },
    async describe(queue) {
      caller.require('describe', 'group', queue);
      return descriptionFor(await api.describe(queue));
    },
    async list() {
      const queues = (await api.list()).filter(({ name }) => caller.mayList(name));
      return (await Promise.all(queues.map(listed))).flat();
    },
    delete(queue) {
      caller.require('delete', 'group', queue);
      return api.delete(queue);
    },
    redrive(queue) {
      caller.require('read', 'group', queue);
      caller.refuse(access.whyNotReadTopicsOf(caller, queue));
      return api.redrive(queue);
    },
    reset(queue, reset) {
      caller.require('read', 'group', queue);
      if (reset.topic === undefined) caller.refuse(access.whyNotReadTopicsOf(caller, queue));
      else caller.require('read', 'topic', reset.topic);
      return api.reset(queue, reset);
    },
    removeTopic(queue, topic) {
      caller.require('delete', 'group', queue);
      caller.require('read', 'topic', topic);
      return api.removeTopic(queue, topic);
    },
  };
}

function defaultDeadLetterTopic(name: string): string {
  return deadLetterTopicOf({ name, config: {} });
}

function totalOf(partitions: readonly QueueCounts[]): QueueCounts {
  const total: QueueCounts = { waiting: 0, delayed: 0, locked: 0, dead: 0, oldestAgeMs: null };
  for (const { waiting, delayed, locked, dead, oldestAgeMs } of partitions) {
    total.waiting += waiting;
    total.delayed += delayed;
    total.locked += locked;
    total.dead += dead;
    if (oldestAgeMs !== null) total.oldestAgeMs = Math.max(total.oldestAgeMs ?? 0, oldestAgeMs);
  }
  return total;
}
