import { expect, test } from 'vitest';
import { QueueMetrics } from '../src/core/monitoring/queue-metrics.ts';

const image = { queues: new Map([['q', {}]]), topics: new Map([['t', {}]]), stateTopicOf: () => ({}) };
const reportOf = (delivered: number) => ({
  queue: 'q',
  topic: 't',
  waiting: 1,
  oldestAgeMs: delivered * 1000,
  traffic: { delivered },
});

test("a queue's counters keep what a partition counted before this broker stopped leading it", () => {
  const metrics = new QueueMetrics();
  const scrape = (...reports) => {
    const all = metrics.collect(reports, image);
    return ['records', 'oldest_age_seconds', 'delivered_total'].map(
      (suffix) => all.find(({ name }) => name === `highwater_queue_${suffix}`).values[0]?.value,
    );
  };
  const [kept, lost] = [reportOf(2), reportOf(5)];
  expect(scrape(kept, lost)).toEqual([2, 5, 7]);
  kept.traffic.delivered++;
  expect(scrape(kept)).toEqual([1, 2, 8]);
  expect(scrape()).toEqual([undefined, undefined, 8]);
  expect(scrape(kept, reportOf(1))).toEqual([2, 2, 9]);
});
