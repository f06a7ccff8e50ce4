import { Queue } from 'bullmq';
import { api } from '../../support/api.ts';
import { startRedis } from '../../support/redis.ts';
import { until } from '../../support/time.ts';
import { type Child, startChild } from '../child.ts';
import { BROKERS, type ModelledCluster } from '../disk/cluster.ts';
import type { DiskModel } from '../disk/model.ts';
import { withEnvironment } from '../environment.ts';
import { nextTopicName, temporaryTopic } from '../topic.ts';

const RUNNER = new URL('runner.js', import.meta.url);
/** What a topic has by default. */
const PARTITIONS = 1;
const CLEAN_UP_MS = 120_000;

/** These apply to Highwater alone. */
export interface QueueOptions {
  orderByKey?: boolean;
  /** The client does not look for leaders, so most clients reach a partition through another broker. */
  throughLeader?: boolean;
}

interface TemporaryQueue extends AsyncDisposable {
  /** Tells the runner where the queue is. */
  place: { address: string; name: string };
  /** The jobs that it holds from the start. */
  initialJobs: number;
  expectAdded(count: number): Promise<void>;
  expectEmpty(): Promise<void>;
}

/** The servers of one job queue, and the process that runs its library. */
export interface Side extends AsyncDisposable {
  runner: Child;
  serverPids: number[];
  createQueue(options?: QueueOptions): Promise<TemporaryQueue>;
}

function checkCount(actual: number, expected: number) {
  if (actual !== expected) throw new Error(`The queue holds ${actual} jobs, and should hold ${expected}.`);
}

export async function highwaterSide(cluster: ModelledCluster): Promise<Side> {
  const runner = await startChild(RUNNER, 'Highwater');
  return {
    runner,
    serverPids: cluster.pids(),
    async createQueue({ orderByKey = false, throughLeader = false } = {}) {
      const topic = await temporaryTopic(cluster, PARTITIONS);
      const path = `/queues/${topic.name}`;
      await api(cluster.url, path, { topics: [topic.name], orderByKey }, 'PUT');
      const [{ leader }] = (await api(cluster.url, `/topics/${topic.name}`)).partitions;
      const brokerId = throughLeader ? leader : (leader % BROKERS.length) + 1;
      return {
        place: { address: cluster.urlOf(brokerId), name: topic.name },
        initialJobs: PARTITIONS,
        expectAdded: topic.expectReplicated,
        async expectEmpty() {
          const { waiting, delayed, locked, dead } = await api(cluster.url, path);
          checkCount(waiting + delayed + locked + dead, 0);
        },
        async [Symbol.asyncDispose]() {
          await api(cluster.url, path, undefined, 'DELETE');
          await topic[Symbol.asyncDispose]();
        },
      };
    },
    [Symbol.asyncDispose]: async () => void runner.stop(),
  };
}

/** One Redis with `appendfsync always`, on the same model of a disk as the brokers. */
export async function bullmqSide(diskModel: DiskModel): Promise<Side> {
  const redis = await withEnvironment(diskModel.env, startRedis);
  const runner = await startChild(RUNNER, 'BullMQ');
  const infoField = async (name: string) =>
    Number(new RegExp(`^${name}:(\\d+)`, 'm').exec(String(await redis.command('INFO')))[1]);
  return {
    runner,
    serverPids: [await infoField('process_id')],
    async createQueue() {
      const name = nextTopicName();
      const queue = new Queue(name, { connection: { host: '127.0.0.1', port: redis.port } });
      await queue.waitUntilReady();
      const expectAdded = async (count: number) =>
        checkCount(await queue.getJobCountByTypes('waiting', 'delayed', 'active', 'failed'), count);
      return {
        place: { address: String(redis.port), name },
        initialJobs: 0,
        expectAdded,
        expectEmpty: () => expectAdded(0),
        async [Symbol.asyncDispose]() {
          await queue.close();
          await redis.command('FLUSHALL');
          // A rewrite of the append-only file would otherwise take a core from the next run.
          await until(async () => {
            if (await infoField('aof_rewrite_in_progress'))
              throw new Error('Redis is still rewriting its file.');
          }, CLEAN_UP_MS);
        },
      };
    },
    async [Symbol.asyncDispose]() {
      runner.stop();
      await redis.stop();
    },
  };
}
