import { setTimeout as delay } from 'node:timers/promises';
import { api } from '../../support/api.ts';

const PAUSE_MS = 5;

/** Repeats a request for as long as the work lasts, and gives the longest that one took. */
export async function longestMsDuring(request: () => Promise<unknown>, work: () => Promise<unknown>) {
  let longestMs = 0;
  let isOver = false;
  await request();
  const repeat = async () => {
    while (!isOver) {
      const startMs = performance.now();
      await request();
      longestMs = Math.max(longestMs, performance.now() - startMs);
      await delay(PAUSE_MS);
    }
  };
  await Promise.all([repeat(), work().finally(() => (isOver = true))]);
  return longestMs;
}

/** Writes a record to partition 0, and reads it back. */
export async function writeAndRead(url: string, topic: string): Promise<void> {
  const written = await api(url, `/topics/${topic}/records`, { records: [{ value: 1 }] });
  const { offset } = written.offsets[0];
  const { records } = await api(url, `/topics/${topic}/partitions/0/records?offset=${offset}&waitMs=5000`);
  if (records[0]?.offset !== offset) throw new Error(`Offset ${offset} of ${topic} could not be read back.`);
}

export async function leaderOf(url: string, topic: string): Promise<number> {
  return (await api(url, `/topics/${topic}`)).partitions[0].leader;
}
