import { setTimeout as delay } from 'node:timers/promises';
import { api } from '../../support/api.ts';
import type { Delivery, ShareConsumer } from './share-driver.ts';

const TAKE_TIMEOUT_MS = 30_000;
/** A batch takes this long to work, so that no consumer is fast enough to do all the work. */
const WORK_MS = 20;

/** Plain HTTP requests in the shape of a Kafka client's consumer. It can accept and release. */
export function httpConsumer(url: string, topic: string, queue: string, maxRecords = 100): ShareConsumer {
  let polled = [];
  return {
    async poll() {
      const request = { topics: [topic], maxRecords, waitMs: 100 };
      polled = (await api(url, `/queues/${queue}/receive`, request)).records;
      return polled.map(({ partition, offset, attempt, value }) => ({
        partition,
        offset,
        attempt,
        value: String(value),
      }));
    },
    async acknowledge(type) {
      const items = polled.map(({ receipt }) => (type === 'accept' ? receipt : { receipt, delayMs: 0 }));
      const { refused } = await api(url, `/queues/${queue}/settle`, { [type]: items });
      const partitionOf = (receipt: string) => polled.find((record) => record.receipt === receipt).partition;
      return new Map(refused.map(({ receipt, code }) => [partitionOf(receipt), code]));
    },
    async close() {},
  };
}

/** Polls until there are records. */
export async function take(consumer: ShareConsumer) {
  for (const deadline = AbortSignal.timeout(TAKE_TIMEOUT_MS); !deadline.aborted; ) {
    const records = await consumer.poll();
    if (records.length > 0) return records;
  }
  throw new Error('The consumer got no record.');
}

/** Polls and accepts until `stop`, which rejects if the consumer failed. `accepted` has what the broker confirmed. */
export function acceptAll(consumer: ShareConsumer) {
  const [delivered, accepted]: Delivery[][] = [[], []];
  let stopping = false;
  const running = (async () => {
    while (!stopping) {
      const records = await consumer.poll();
      if (records.length === 0) continue;
      delivered.push(...records);
      await delay(WORK_MS);
      const refusals = await consumer.acknowledge('accept');
      accepted.push(...records.filter(({ partition }) => !refusals.has(partition)));
    }
  })();
  running.catch((error) => console.error(error));
  return {
    delivered,
    accepted,
    stop() {
      stopping = true;
      return running;
    },
  };
}
