import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startCluster } from '@highwater/testing';
import { expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { api } from '../support/api.ts';
import { eventually, freePort, launch, succeed, temporaryDirectory } from '../support/commands.ts';
import { ALERTS, DASHBOARD_QUERIES, pathOf, textOf } from '../support/deploy.ts';
import { HttpQueue } from '../support/http-queue.ts';
import { Member } from '../support/members.ts';
import { metricsUrlOf, scrape } from '../support/metrics.ts';
import { startRedis } from '../support/redis.ts';

test('the rules are valid, and each fires and stays silent in its own test', async () => {
  await succeed('promtool', ['check', 'config', pathOf('deploy/prometheus/prometheus.yml')]);
  await succeed('promtool', ['test', 'rules', pathOf('deploy/prometheus/alerts.test.yml')]);
  const fired = parse(textOf('deploy/prometheus/alerts.test.yml'))
    .tests.flatMap((entry) => entry.alert_rule_test)
    .flatMap(({ alertname, exp_alerts }) => (exp_alerts ? [alertname] : []));
  expect(new Set(fired)).toEqual(new Set(ALERTS.map(({ alert }) => alert)));
});

test('Prometheus fills every panel from a cluster, and its scrapes outlast a frozen broker and store', async () => {
  const redis = await startRedis();
  onTestFinished(redis.stop);
  await using cluster = await startCluster({
    metadataUrl: redis.url,
    // A frozen broker stays the leader for as long as the test looks.
    config: { 'metrics.listener': '127.0.0.1:0', 'broker.session.timeout.ms': 60_000 },
    topics: [{ name: 'orders', partitions: 3 }],
  });
  const urls = ([1, 2, 3, 'controller-1', 'coordinator-1'] as const).map((id) => metricsUrlOf(cluster, id));
  const records = [0, 1, 2].map((partition) => ({ partition, value: 1 }));
  await api(cluster.url, '/topics/orders/records', { records });
  await new Member(cluster.urls, 'a "b"\\', 'm', { topics: ['orders'], sessionTimeoutMs: 300_000 }).pollFor(
    3,
  );
  await new HttpQueue(cluster.urls, 'a "b"\\ queue', 'orders').take(3);
  for (const input of (await scrape(...urls)).texts) {
    const { status, stderr } = spawnSync('promtool', ['check', 'metrics'], { input, encoding: 'utf8' });
    expect([status, stderr]).toEqual([0, '']);
  }

  const [dir, port] = [temporaryDirectory(), await freePort()];
  const targets = urls.map((url) => new URL(url).host);
  const config = {
    global: { scrape_interval: '3s', evaluation_interval: '1s' },
    rule_files: [pathOf('deploy/prometheus/alerts.yml')],
    scrape_configs: [{ job_name: 'highwater', static_configs: [{ targets }] }],
  };
  writeFileSync(join(dir, 'prometheus.yml'), JSON.stringify(config));
  launch('prometheus', [
    `--config.file=${dir}/prometheus.yml`,
    `--storage.tsdb.path=${dir}/data`,
    `--web.listen-address=127.0.0.1:${port}`,
  ]);
  const ask = async (path: string) =>
    (await (await fetch(`http://127.0.0.1:${port}/api/v1/${path}`)).json()).data;
  await eventually(async () => {
    await api(cluster.url, '/topics/orders/records', { records });
    for (const panel of DASHBOARD_QUERIES) {
      const query = panel.replaceAll('$job', 'highwater').replaceAll('$__rate_interval', '1m');
      const { result } = await ask(`query?${new URLSearchParams({ query })}`);
      expect(
        result.filter(({ value }) => value[1] !== 'NaN'),
        query,
      ).not.toEqual([]);
    }
    const rules = (await ask('rules')).groups.flatMap((group) => group.rules);
    expect(rules.map(({ health }) => health)).toEqual(ALERTS.map(() => 'ok'));
  }, 90_000);

  const [{ leader }] = (await api(cluster.url, '/topics/orders')).partitions;
  cluster.freeze(leader);
  redis.freeze();
  await eventually(async () => {
    const { values } = await scrape(...urls.filter((_, index) => index + 1 !== leader));
    expect(values('highwater_store_reachable')).toEqual([0, 0, 0, 0]);
    expect(values('highwater_group_lags_left_out')).toEqual([1]);
    expect(values('highwater_group_lag_at_least')).toHaveLength(1);
  });
  redis.thaw();
  cluster.thaw(leader);
});
