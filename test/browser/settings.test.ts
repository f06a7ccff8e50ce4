import { type Cluster, startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { call, column, confirm, eventually, fill, page, press, role, see, useBrowser } from './support.ts';

useBrowser();

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster({ brokers: 1, config: { 'broker.session.timeout.ms': 30_000 } });
});
afterAll(() => cluster?.stop());

const api = (request: string, body?: unknown) => call(cluster.url, request, body);

test('a setting that would remove records says how many, and asks for the name first', async () => {
  await api('POST topics', { name: 'ledger', partitions: 2 });
  const records = [0, 0, 1].map((partition) => ({ partition, value: 'kept' }));
  await api('POST topics/ledger/records', { records });
  await page.goto(`${cluster.url}/#/topics/ledger/settings`);
  const overrides = async () => (await api('GET topics/ledger')).config;
  async function preview(key: string, text: string) {
    await press(`Change ${key}`);
    await fill({ [key]: text });
    await press('Preview');
  }

  await preview('cleanup.policy', 'compact');
  await see('Found 3 records with no key');
  await confirm('Cancel');
  await preview('retention.ms', '1 fortnight');
  await see('"fortnight" is not a unit of retention.ms');
  await confirm('Cancel');

  await preview('retention.ms', '1');
  await see('to 1 (1 millisecond)');
  await see(/This removes 3 records \(\d+ B\) for good/);
  expect(await column('Records that would be removed', 'Records')).toEqual(['2', '1']);
  await page.keyboard.press('Enter');
  expect(await role('button', 'Apply and remove records').isDisabled()).toBe(true);
  expect(await overrides()).toEqual({});
  await page.keyboard.type('ledger');
  await confirm('Apply and remove records');
  await eventually(overrides).toEqual({ 'retention.ms': '1' });

  await press('Change segment.bytes');
  await fill({ 'segment.bytes': '64 MiB' });
  await confirm('Apply');
  await eventually(overrides).toMatchObject({ 'segment.bytes': '67108864' });
});
