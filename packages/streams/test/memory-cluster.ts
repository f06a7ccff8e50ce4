// Runs real instances, down to their requests, against topics and disks in memory. The caller fakes the clocks.
import { HighwaterError, RefusedTransactionError } from '@highwater/client';
import { keyOf, partitionForKey } from '@highwater/client/internal';
import { getOrInsert } from '@highwater/runtime';
import { vi } from 'vitest';
import { planOf } from '../src/core/topology.ts';
import { newStats, streamsSettings } from '../src/runtime/settings.ts';
import { TaskRunner } from '../src/runtime/task-runner.ts';
import { Topics } from '../src/runtime/topics.ts';

/** This is longer than an instance's upkeep interval, so every step checks how far time has come. */
export const STEP_MS = 600;

class MemoryStore {
  path = '';
  checkpoint = undefined;
  entries = new Map<string, string>();
  get = (key) => this.entries.get(String(key));
  count = () => this.entries.size;
  keys = (from, to) => [...this.entries.keys()].filter((key) => key >= from && key < to).sort();
  close = async () => {};

  async apply(entries, checkpoint) {
    for (const [key, value] of entries) {
      if (value === null) this.entries.delete(String(key));
      else this.entries.set(String(key), value);
    }
    this.checkpoint = checkpoint;
  }
}

export class MemoryCluster {
  readonly topics = new Map();
  readonly committed = new Map<string, number>();
  /** The number of records in each committed transaction. */
  readonly transactionSizes: number[] = [];
  /** Gives the number of the instance that has a task. */
  ownerOf = (_task) => 0;
  /** Chooses how many of a partition's unread records a poll gets, and of a page's records a read gets. */
  share = (count: number, _topic: string) => count;
  /** Says what goes wrong with the next transaction. */
  fault = (): 'lose-request' | 'lose-reply' | undefined => undefined;
  /** Gives the reason for which a topic's schema refuses a record. */
  refusalOf = (_record): string | undefined => undefined;
  readonly #usedCursors = new Set<string>();
  #pollCount = 0;

  constructor(partitionCounts: Record<string, number>) {
    for (const [name, count] of Object.entries(partitionCounts)) this.#create(name, count, 'compact');
  }

  write(topic: string, key, value, { partition = undefined, ...fields } = {}) {
    return this.#append({
      topic,
      partition,
      key,
      value: value === null ? null : JSON.stringify(value),
      ...fields,
    });
  }

  records(topic: string) {
    return this.topics.get(topic).logs.flat();
  }

  read(topic: string) {
    return this.records(topic).map(({ key, value }) => [key, JSON.parse(value)]);
  }

  /** Counts the records of all topics, and the transactions, each of which also commits offsets. */
  get writeCount(): number {
    return (
      [...this.topics.keys()].flatMap((topic) => this.records(topic)).length + this.transactionSizes.length
    );
  }

  /** The keys that are left in a changelog, apart from its definition and times. */
  liveKeys(changelog: string): string[] {
    const latest = new Map<string, string>(this.records(changelog).map(({ key, value }) => [key, value]));
    return [...latest.keys()].filter(
      (key) => latest.get(key) !== null && !/^(definition|time|strays)/.test(key),
    );
  }

  /** `disk` holds the instance's local state, and can be given to its successor. */
  async start(topology, { number = 0, disk = new Map(), ...options } = {}) {
    const plan = planOf(topology);
    plan.seal();
    const settings = streamsSettings({ bootstrap: 'unused:1', ...options }, () => {});
    const connection = { timeoutMs: 1000, send: async (request) => this.#answer(request, number) };
    const admin = this.#admin();
    const topics = new Topics(plan, admin, connection, () => {});
    await topics.prepare();
    const directory = {
      open: (topicId, partition) => getOrInsert(disk, `${topicId}-${partition}`, () => new MemoryStore()),
      removeUnused() {},
      close() {},
    };
    const stats = newStats(plan);
    const { signal } = new AbortController();
    const context = {
      plan,
      settings,
      connection,
      admin,
      topics,
      signal,
      stats,
      openDirectory: () => directory,
    };
    const runner = new TaskRunner(context);
    async function step(count = 1, stepMs = STEP_MS) {
      for (let left = count; left > 0; left--) {
        vi.advanceTimersByTime(stepMs);
        await runner.step().catch((error) => {
          if (!['NETWORK_EXCEPTION', 'CURSOR_ALREADY_USED'].includes(error.code)) throw error;
        });
      }
    }
    return {
      runner,
      disk,
      stats,
      step,
      stop: () => runner.close(),
      get: (totals, key) => runner.query(totals.aggregation, key),
    };
  }

  #create(name: string, count: number, policy: string) {
    this.topics.set(name, { policy, logs: Array.from({ length: count }, () => []) });
  }

  #append({ topic, key = null, value, valueFormat = 'text', headers = [], partition: given }) {
    const { logs } = this.topics.get(topic);
    const partition = given ?? partitionForKey(Buffer.from(key ?? ''), logs.length);
    const place = { topic, partition, offset: logs[partition].length };
    logs[partition].push({ ...place, key, value, valueFormat, headers, timestamp: Date.now() });
    return place;
  }

  #admin() {
    const describeTopic = async (name) => {
      if (!this.topics.has(name)) throw new HighwaterError('UNKNOWN_TOPIC_OR_PARTITION', name);
      const partitionOf = (log, partition) => ({ partition, startOffset: 0, highWatermark: log.length });
      return { name, id: name, partitions: this.topics.get(name).logs.map(partitionOf) };
    };
    return {
      describeTopic,
      createTopic: ({ name, partitions, config }) => {
        this.#create(name, partitions, config['cleanup.policy']);
        return describeTopic(name);
      },
      describeTopicConfig: async (name) => [{ key: 'cleanup.policy', value: this.topics.get(name).policy }],
      listTopics: async () =>
        Array.from(this.topics, ([name, { logs }]) => ({ name, id: name, partitionCount: logs.length })),
      listGroups: async () => [],
      describeGroup: async () => ({
        offsets: this.#partitionsOf([...this.topics.keys()]).map((task) => ({
          ...task,
          offset: this.committed.get(keyOf(task)) ?? 0,
        })),
      }),
    };
  }

  #partitionsOf(topics: string[]) {
    return topics.flatMap((topic) =>
      this.topics.get(topic).logs.map((_, partition) => ({ topic, partition })),
    );
  }

  #answer({ method, path, body }, number: number) {
    if (method === 'DELETE') return undefined;
    if (path.endsWith('/poll')) return this.#poll(body, number);
    if (path.endsWith('/heartbeat')) return { rebalancing: false };
    if (path.endsWith('/value-previews')) return { convertsValues: false, values: [] };
    if (path === '/v1/transactions') return this.#transact(body);
    const [, topic, partition, offset] = /topics\/([^/]+)\/(?:partitions\/(\d+).*offset=(\w+))?/.exec(path);
    if (method === 'POST' && body?.records) {
      const append = (record) => this.#append({ ...record, topic, value: JSON.stringify(record.value) });
      return { offsets: body.records.map(append) };
    }
    if (method === 'POST') {
      if (!this.topics.has(topic)) this.#create(topic, 1, 'delete');
      return { maxMessageBytes: 1 << 20 };
    }
    const log = this.topics.get(topic).logs[partition];
    const from = { earliest: 0, latest: log.length }[offset] ?? Number(offset);
    const records = log.slice(from, from + Math.max(1, this.share(log.length - from, topic)));
    return { records, nextOffset: from + records.length, highWatermark: log.length };
  }

  #poll({ topics, maxRecords }, number: number) {
    const assignment = this.#partitionsOf(topics).filter((task) => this.ownerOf(task) === number);
    const [records, ends] = [[], []];
    for (const task of assignment) {
      const log = this.topics.get(task.topic).logs[task.partition];
      const from = this.committed.get(keyOf(task)) ?? 0;
      const count = Math.min(this.share(log.length - from, task.topic), maxRecords - records.length);
      records.push(...log.slice(from, from + count));
      ends.push({ ...task, offset: from + count });
    }
    return { records, assignment, cursor: JSON.stringify({ ends, id: this.#pollCount++ }) };
  }

  #transact(body: string) {
    const { records, commit } = JSON.parse(body);
    const invalidRecords = records
      .map((record, index) => ({ index, detail: this.refusalOf(record) }))
      .filter(({ detail }) => detail);
    if (invalidRecords.length > 0)
      throw new RefusedTransactionError(
        { code: 'INVALID_RECORD', message: 'Refused.' },
        'aborted',
        invalidRecords,
      );
    const fault = this.fault();
    if (fault === 'lose-request') throw new HighwaterError('NETWORK_EXCEPTION', 'The request was lost.');
    if (this.#usedCursors.has(commit.cursor)) throw new HighwaterError('CURSOR_ALREADY_USED', 'It is used.');
    this.#usedCursors.add(commit.cursor);
    const offsets = records.map((record) =>
      this.#append(
        typeof record.value === 'object' && record.value
          ? { ...record, value: JSON.stringify(record.value) }
          : record,
      ),
    );
    for (const end of commit.offsets ?? JSON.parse(commit.cursor).ends)
      this.committed.set(keyOf(end), end.offset);
    this.transactionSizes.push(records.length);
    if (fault === 'lose-reply') throw new HighwaterError('NETWORK_EXCEPTION', 'The reply was lost.');
    return { offsets };
  }
}
