import { expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { range, sharedCluster } from '../support/client.ts';
import { eventually } from '../support/commands.ts';
import { ALERTS, DASHBOARD_QUERIES, textOf } from '../support/deploy.ts';
import { HttpQueue } from '../support/http-queue.ts';
import { batchOf, fetchFrom, produce } from '../support/kafka-records.ts';
import { WireClient } from '../support/kafka-wire.ts';
import { Member } from '../support/members.ts';
import { metricsUrlOf, scrape } from '../support/metrics.ts';

const SERVICES = [1, 2, 3, 'controller-1', 'coordinator-1'] as const;
const shared = sharedCluster({ config: { 'metrics.listener': '127.0.0.1:0' } });
const scrapeOf = (...ids: (typeof SERVICES)[number][]) =>
  scrape(...ids.map((id) => metricsUrlOf(shared.cluster, id)));

async function trafficOf(topic: string, url = shared.cluster.url) {
  const { brokers } = await api(url, '/cluster/traffic');
  const counts = brokers.flatMap(({ topics }) => topics.filter((entry) => entry.topic === topic));
  const sum = (field: string) => counts.reduce((total, entry) => total + entry[field], 0);
  return {
    ids: brokers.map(({ id }) => id),
    recordsIn: sum('recordsIn'),
    bytesIn: sum('bytesIn'),
    bytesOut: sum('bytesOut'),
  };
}

test('traffic is counted once, at the leader, for both fronts and from before the first scrape', async () => {
  const { cluster, admin } = shared;
  const topic = await shared.topicWith(0);
  const [{ leader }] = (await admin.describeTopic(topic)).partitions;
  const other = cluster.urlOf((leader % 3) + 1);
  using client = await WireClient.connect(cluster.urlOf(leader));
  const batch = batchOf(['a', 'b', 'c']);
  await produce(client, topic, batch);
  await fetchFrom(client, topic, [0]);
  await api(other, `/topics/${topic}/partitions/0/records?offset=0`);
  const [bytesIn, bytesOut] = [batch.length, 2 * batch.length];
  // A broker that takes too long is left out.
  await eventually(async () =>
    expect(await trafficOf(topic, other)).toEqual({ ids: [1, 2, 3], recordsIn: 3, bytesIn, bytesOut }),
  );

  await api(other, `/topics/${topic}/records`, { records: [{ value: 1 }, { value: 2 }] });
  const { values, sum } = await scrape(...cluster.urls);
  expect(values('highwater_records_in_total', { topic }).toSorted()).toEqual([0, 0, 5]);
  expect(sum('highwater_bytes_out_total', { topic })).toBe(bytesOut);
  expect(sum('highwater_request_duration_seconds_count', { front: 'kafka', api: 'Produce' })).toBe(1);
  expect(values('highwater_request_duration_seconds_count', { api: 'writeRecords' })).toEqual([1]);
  expect(Math.min(...values('highwater_disk_sync_duration_seconds_count'))).toBeGreaterThan(0);
});

test("a group's lag is given once, under its exact name, and labels go with their group or topic", async () => {
  const { cluster, admin } = shared;
  const group = 'a "b\\n"} 1 é';
  const [topic, doomed] = [await shared.topicWith(10, 2), await shared.topicWith(4)];
  const lags = async (name: string) =>
    (await scrapeOf(...SERVICES)).values('highwater_group_lag', { group, topic: name });
  const member = new Member(cluster.urls, group, 'm', { topics: [topic, doomed], autoCommit: false });
  await member.pollFor(14);
  await eventually(async () => expect(await lags(topic)).toEqual([10]));
  await member.commit();
  await shared.write(topic, range(3), 2);
  await eventually(async () => expect([await lags(topic), await lags(doomed)]).toEqual([[3], [0]]));

  const labels = async () => (await scrapeOf(...SERVICES)).all.flatMap(({ labels }) => Object.values(labels));
  await admin.deleteTopic(doomed);
  await eventually(async () => expect(await labels()).not.toContain(doomed));
  await member.leave();
  await admin.deleteGroup(group);
  expect(await labels()).not.toContain(group);
});

test('a group that stopped before its first commit shows what it has not read, in added partitions too', async () => {
  const { cluster, admin } = shared;
  const topic = await shared.topicWith(9);
  const member = new Member(cluster.urls, 'crashed', 'm', { topics: [topic] });
  await member.pollFor(9);
  await fetch(`${cluster.url}/v1/groups/crashed/members/m`, { method: 'DELETE' });
  await admin.alterTopic(topic, { partitions: 2 });
  await api(cluster.url, `/topics/${topic}/records`, { records: [{ value: 1, partition: 1 }] });
  await eventually(async () => {
    const { values } = await scrapeOf('coordinator-1');
    const names = ['lag', 'lag_at_least', 'records_without_commit', 'stable_seconds'];
    expect(names.map((name) => values(`highwater_group_${name}`, { group: 'crashed' }))).toEqual([
      [10],
      [],
      [10],
      [0],
    ]);
  });
});

test("a queue's records and their outcomes are counted once, under its exact name, until it is deleted", async () => {
  const queue = new HttpQueue(shared.cluster.urls, 'jobs "b\\n"} 1 é', await shared.topicWith(12, 3));
  const [first, second, third, ...others] = await queue.take(9);
  await queue.settle({
    accept: others.slice(0, 4).map(({ receipt }) => receipt),
    release: [first, second].map(({ receipt }) => ({ receipt, delayMs: 3_600_000 })),
    reject: [{ receipt: third.receipt }],
    extend: [{ receipt: others[4].receipt, lockMs: 100 }],
  });
  const labels = { queue: queue.name, topic: queue.topic };
  await eventually(async () => {
    const { sum, values } = await scrapeOf(...SERVICES);
    const states = ['waiting', 'delayed', 'locked', 'dead'];
    expect(states.map((state) => sum('highwater_queue_records', { ...labels, state }))).toEqual([4, 2, 1, 1]);
    const outcomes = ['delivered', 'accepted', 'released', 'expired', 'dead_lettered'];
    expect(outcomes.map((name) => sum(`highwater_queue_${name}_total`, labels))).toEqual([9, 4, 2, 1, 1]);
    const ageSeconds = Math.max(...values('highwater_queue_oldest_age_seconds', labels));
    expect(ageSeconds).toBeGreaterThan(0.1);
    expect(ageSeconds).toBeLessThan(60);
  });
  await fetch(queue.url(), { method: 'DELETE' });
  await eventually(async () =>
    expect((await scrapeOf(...SERVICES)).all.map(({ labels }) => labels.queue)).not.toContain(queue.name),
  );
});

test('the alerts, the dashboard and the manual name metrics that are served, and the manual names them all', async () => {
  const topic = await shared.topicWith(1);
  await new Member(shared.cluster.urls, 'g', 'm', { topics: [topic] }).pollFor(1);
  await new HttpQueue(shared.cluster.urls, 'q', topic).take(1);
  // Some series are there only for a group whose lag is partly unknown.
  await shared.admin.resetOffsets('partial', { topic: await shared.topicWith(2, 2), partitions: [0], to: 0 });
  // A lag is left out of a scrape if its leader is slow to answer.
  const served = await eventually(async () => {
    const names = new Set((await scrapeOf(...SERVICES)).all.map(({ name }) => name));
    expect(names).toContain('highwater_group_lag');
    expect(names).toContain('highwater_group_records_without_commit');
    return names;
  });
  const namesIn = (text: string) => text.match(/\b(highwater|nodejs|process)_\w+/g);
  const queried = namesIn([...ALERTS.map(({ expr }) => expr), ...DASHBOARD_QUERIES].join('\n'));
  expect(queried.filter((name) => !served.has(name))).toEqual([]);

  const families = new Set([...served].map((name) => name.replace(/(?<=_seconds)_(bucket|sum|count)$/, '')));
  const documented = namesIn(textOf('docs/metrics.md'));
  expect(documented.filter((name) => !families.has(name))).toEqual([]);
  expect([...families].filter((name) => /^highwater/.test(name) && !documented.includes(name))).toEqual([]);
});

test('the metrics port has the health checks, and nothing else', async () => {
  for (const id of SERVICES) {
    const url = metricsUrlOf(shared.cluster, id);
    const statusOf = async (path: string, method = 'GET') => (await fetch(url + path, { method })).status;
    for (const check of ['live', 'ready', 'in-sync?verbose'])
      await eventually(async () => expect(await statusOf(`/health/${check}`)).toBe(200));
    expect([await statusOf('/v1/topics'), await statusOf('/metrics', 'POST')]).toEqual([404, 405]);
  }
  const response = await fetch(`${shared.cluster.url}/metrics`);
  expect(response.headers.get('content-type')).toBe('text/plain; version=0.0.4; charset=utf-8');
});

test('a dead broker shows in the partitions, elections and ISR changes, and leaves a lag unknown', async () => {
  const { cluster, admin } = shared;
  for (const { name } of await admin.listTopics()) await admin.deleteTopic(name);
  await admin.createTopic({ name: 'spread', partitions: 3 });
  await admin.createTopic({ name: 'single', partitions: 3, replicationFactor: 1 });
  for (const topic of ['spread', 'single']) await shared.write(topic, range(3), 3);
  await new Member(cluster.urls, 'both', 'm', { topics: ['spread', 'single'], autoCommit: false }).pollFor(6);
  const before = await scrapeOf('controller-1');

  await cluster.kill(3);
  await eventually(async () => {
    const { values, sum } = await scrapeOf(1, 2, 'controller-1', 'coordinator-1');
    const grown = (name: string) => sum(name) - before.sum(name);
    expect(values('highwater_cluster_broker_live', { broker: '3' })).toEqual([0, 0]);
    expect(values('highwater_cluster_offline_partitions')).toEqual([1, 1]);
    expect(values('highwater_cluster_under_min_isr_partitions')).toEqual([1, 1]);
    expect(values('highwater_cluster_under_replicated_partitions')).toEqual([5, 5]);
    expect(values('highwater_elected')).toEqual([1, 1]);
    expect(grown('highwater_elections_total')).toBeGreaterThan(0);
    expect(grown('highwater_isr_shrinks_total')).toBeGreaterThan(3);
    expect(sum('highwater_unclean_elections_total')).toBe(0);
    expect(values('highwater_group_lag', { group: 'both' })).toEqual([3]);
    expect(values('highwater_group_lags_left_out')).toEqual([1]);
    expect(values('highwater_group_lag_at_least', { topic: 'single' })).toEqual([2]);
    expect(values('highwater_group_lag_unknown_partitions', { topic: 'single' })).toEqual([1]);
    expect((await trafficOf('spread')).ids).toEqual([1, 2]);
  });
});
