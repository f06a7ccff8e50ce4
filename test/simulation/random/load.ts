import type { Acks } from '@highwater/broker';
import { Notifier } from '@highwater/runtime';
import { History } from '../../history/history.ts';
import type { SimulatedCluster } from '../cluster.ts';
import { SimulatedMember } from '../member.ts';
import type { SimulatedPartition } from '../partition.ts';

export const nameOfPartition = ({ topic, partition }: { topic: string; partition: number }) =>
  `${topic}-${partition}`;

const GROUP = 'workers';
const SESSION_TIMEOUT_MS = 1500;

/** Clients that use random brokers, and note what they see. */
export class Load {
  readonly history = new History();
  /** How many records the workers of queues received. */
  deliveries = 0;
  /** Wakes every client, so that requests are in flight when a fault begins or ends. */
  readonly hurry: Notifier;
  readonly #cluster: SimulatedCluster;
  readonly #clients: Promise<void>[] = [];
  #stopped = false;

  constructor(cluster: SimulatedCluster) {
    this.#cluster = cluster;
    this.hurry = new Notifier(cluster.time);
  }

  stop() {
    this.#stopped = true;
    this.hurry.notify();
    return Promise.all(this.#clients);
  }

  /** Runs the step again and again, with pauses of up to `pauseMs`. */
  repeat(pauseMs: number, step: (via: number, count: number) => Promise<unknown>) {
    const { random, brokerIds } = this.#cluster;
    const run = async () => {
      for (let count = 0; !this.#stopped; count++) {
        await step(random.pick(brokerIds), count);
        if (!this.#stopped) await this.hurry.wait(random.below(pauseMs));
      }
    };
    this.#clients.push(run().catch((error) => this.#cluster.time.abort(error)));
  }

  addWriter(writer: string, partition: SimulatedPartition, acks: Acks) {
    this.repeat(500, async (via, count) => {
      const value = `${writer}:${count}`;
      const end = this.history.beginSend(writer, nameOfPartition(partition), value);
      const result = await partition.send(value, { via, acks }).catch(expected);
      if (typeof result === 'number') end(result);
      else if (result?.outcome === 'rejected') end('refused');
    });
  }

  /** It sends a value until that is acknowledged, and at times once more. */
  addKeyedWriter(writer: string, partition: SimulatedPartition) {
    let current: { value: string; end(offset: number): void; offset?: number } | undefined;
    this.repeat(700, async (via, count) => {
      const value = current?.value ?? `${writer}:${count}`;
      current ??= { value, end: this.history.beginSend(writer, nameOfPartition(partition), value) };
      const result = await partition.send(value, { via, idempotencyKey: value }).catch(expected);
      if (typeof result !== 'number') return;
      current.offset ??= result;
      if (result !== current.offset)
        throw new Error(`${value} got offset ${current.offset}, then ${result}.`);
      current.end(result);
      if (this.#cluster.random.below(3)) current = undefined;
    });
  }

  addReader(reader: string, partition: SimulatedPartition) {
    let next = 0;
    this.repeat(900, async (via) => {
      const end = this.history.beginPoll();
      const { records = [] } = (await partition.fetch(next, { via, waitMs: 300 }).catch(expected)) ?? {};
      end(
        reader,
        nameOfPartition(partition),
        records.map(({ offset, value }) => ({ offset, value: String(value) })),
      );
      next = (records.at(-1)?.offset ?? next - 1) + 1;
    });
  }

  /** Now and then it crashes, and joins again with no cursor. */
  addMember(name: string) {
    const member = new SimulatedMember(this.#cluster, name, {
      group: GROUP,
      sessionTimeoutMs: SESSION_TIMEOUT_MS,
      waitMs: 300,
      maxRecords: 8,
    });
    this.repeat(800, async (via, count) => {
      if (this.#cluster.random.below(12) === 0) member.cursor = undefined;
      const end = this.history.beginPoll(GROUP);
      const reply = await member.send({ via }).catch((error) => {
        if (error.code === 'UNKNOWN_MEMBER_ID' || error.code === 'FENCED_INSTANCE_ID')
          member.cursor = undefined;
        else expected(error);
      });
      if (!reply) return;
      // Each poll is a spell of its own, as a partition can go and come back between two.
      for (const partition of reply.partitions) {
        end(
          `${name}, poll ${count}`,
          nameOfPartition({ topic: 'orders', partition }),
          reply.records.filter((record) => record.partition === partition),
        );
      }
    });
  }

  addOffsetWatcher() {
    this.repeat(900, async (via) => {
      const end = this.history.beginOffsetFetch(GROUP);
      const group = await this.#cluster
        .ask(via, ({ consumers }) => consumers.describeGroup(GROUP))
        .catch((error) => (error.code === 'GROUP_ID_NOT_FOUND' ? { offsets: [] } : expected(error)));
      if (!group) return;
      for (const partition of [0, 1]) {
        end(
          nameOfPartition({ topic: 'orders', partition }),
          group.offsets.find((row) => row.partition === partition)?.offset ?? 0,
        );
      }
    });
  }
}

/** Faults may make a request fail, but only in a way that tells its client to try again. */
export function expected(error): undefined {
  if (!error.retriable) throw error;
}
