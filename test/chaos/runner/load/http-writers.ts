import { Producer } from '@highwater/client';
import { nowMs, repeat, sleep } from '../../../support/time.ts';
import { call } from './http.ts';
import { type Load, recordMaker, type Workload } from './workload.ts';

/** Past the broker's own limit, so that its verdict on each record is heard. */
export const PLAIN_TIMEOUT_MS = 35_000;
const RETRY_MS = 100;
const CLIENT_INTERVAL_MS = 200;
const MAX_CLIENT_BURSTS = 50;

function post(load: Load, url: string, records: { partition: number; value: string }[], options: object) {
  const body = { records: records.map(({ partition, value }) => ({ partition, value })) };
  return call(`${url}/v1/topics/${load.topic}/records?acks=${load.acks}`, { body, ...options });
}

/** One for each broker. Each request has a record for every partition, and is never sent again. */
export const plainWriters: Workload = {
  name: 'plain HTTP writers',
  writeWeight: 3,
  run(load) {
    const { brokers, partitions, meter } = load;
    const intervalMs = (1000 * brokers.length * partitions.length) / load.recordsPerSecond;
    const writeThrough = ({ name, url }) => {
      const make = recordMaker(load, `plain-${name}`);
      meter.probes.set(name, []);
      return repeat(
        () => Math.min(intervalMs, meter.maxProbeIntervalMs),
        load.signal,
        async () => {
          const records = partitions.map(make);
          const beganMs = nowMs();
          try {
            const { offsets } = await post(load, url, records, { timeoutMs: PLAIN_TIMEOUT_MS });
            for (const [index, { settle }] of records.entries()) settle(offsets[index].offset);
            meter.wrote(load.name, records.length, beganMs);
            meter.probes.get(name).push({ beganMs, acknowledgedMs: nowMs() });
          } catch (error) {
            meter.failed(load.name, error);
            if (!error.problem) return;
            for (const [index, { settle }] of records.entries()) {
              const { outcome, offset } = error.problem.records?.[index] ?? { outcome: 'rejected' };
              if (outcome !== 'unknown') settle(outcome === 'stored' ? offset : 'refused');
            }
          }
        },
      );
    };
    return Promise.all(brokers.map(writeThrough));
  },
};

/** Sends each request to any broker until one takes it, and now and then once more. */
export const keyedWriter: Workload = {
  name: 'Idempotency-Key writer',
  writeWeight: 1,
  run(load) {
    const { random, meter } = load;
    const make = recordMaker(load, 'keyed');
    const partitions = [...load.partitions, ...load.partitions];
    return repeat(
      () => (1000 * partitions.length) / load.recordsPerSecond,
      load.signal,
      async () => {
        const records = partitions.map(make);
        const options = { headers: { 'idempotency-key': records[0].value }, timeoutMs: 3000 };
        const beganMs = nowMs();
        while (!load.signal.aborted) {
          try {
            const { offsets } = await post(load, random.pick(load.brokers).url, records, options);
            for (const [index, { settle }] of records.entries()) settle(offsets[index].offset);
            if (random.below(10) > 0) return meter.wrote(load.name, records.length, beganMs);
          } catch (error) {
            meter.failed(load.name, error);
            await sleep(RETRY_MS);
          }
        }
      },
    );
  },
};

/** Sends without waiting for answers, so that the producer has several batches to keep in order. */
export const clientWriter: Workload = {
  name: 'highwater/client producer',
  writeWeight: 1,
  async run(load) {
    const { topic, meter } = load;
    const make = recordMaker(load, 'client');
    const bootstrap = load.brokers.map(({ address }) => address);
    await using producer = new Producer({ bootstrap, acks: load.acks === '1' ? 1 : 'all', timeoutMs: 5000 });
    async function send() {
      const { partition, value, settle } = make(load.random.pick(load.partitions));
      const beganMs = nowMs();
      try {
        settle((await producer.send({ topic, partition, value })).offset);
        meter.wrote(load.name, 1, beganMs);
      } catch (error) {
        meter.failed(load.name, error);
        if (error.maybeStored === false) settle('refused');
      }
    }
    const length = Math.ceil((load.recordsPerSecond * CLIENT_INTERVAL_MS) / 1000);
    const bursts: Promise<unknown>[] = [];
    await repeat(
      () => (1000 * length) / load.recordsPerSecond,
      load.signal,
      async () => {
        if (bursts.push(Promise.all(Array.from({ length }, send))) > MAX_CLIENT_BURSTS) await bursts.shift();
      },
    );
    await Promise.all(bursts);
  },
};
