import { readFile } from 'node:fs/promises';
import { type Cluster, startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  call,
  column,
  elementCount,
  eventually,
  follow,
  page,
  press,
  role,
  see,
  useBrowser,
} from './support.ts';

const MAX_ELEMENTS = 1500;

useBrowser();

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster({
    brokers: 1,
    config: { 'broker.session.timeout.ms': 30_000, 'request.timeout.ms': 120_000 },
  });
});
afterAll(() => cluster?.stop());

const write = (topic: string, records: object[]) =>
  call(cluster.url, `POST topics/${topic}/records`, { records });

test('a topic with 1,000 partitions is paged, searched and tailed in a small document', async () => {
  await call(cluster.url, 'POST topics', { name: 'wide', partitions: 1000 });
  await write(
    'wide',
    Array.from({ length: 40 }, (_, n) => ({ partition: 960 + n, value: 960 + n })),
  );
  await page.goto(`${cluster.url}/#/topics/wide`);
  await see('In sync: 1,000');
  expect(await elementCount()).toBeLessThan(MAX_ELEMENTS);
  await press('Next page');
  await role('article', 'Partition 25').waitFor();
  await role('searchbox', 'Partition number').fill('999');
  await see('HW 1', role('article', 'Partition 999'));

  await follow('Records');
  await see('the first 32 of the 40 partitions');
  await eventually(() => column('Records', 'Value')).toHaveLength(32);
  await write('wide', [{ partition: 500, value: 'new' }]);
  await eventually(async () => (await column('Records', 'Value'))[0]).toBe('"new"');
  expect(await elementCount()).toBeLessThan(MAX_ELEMENTS);

  await role('textbox', 'Partition').fill('999');
  await press('Show');
  await eventually(() => column('Records', 'Value')).toEqual(['999']);
  await write(
    'wide',
    [998, 999].map((partition) => ({ partition, value: -partition })),
  );
  await eventually(() => column('Records', 'Value')).toEqual(['-999', '999']);
});

test('a 1 MB record is listed, shown in parts and downloaded whole', async () => {
  const value = Array.from({ length: 50_000 }, (_, n) => ({ reading: 1_000_000 + n }));
  expect(JSON.stringify(value).length).toBeGreaterThan(1_000_000);
  await write('large', [{ value }]);
  await page.goto(`${cluster.url}/#/topics/large/records`);
  await eventually(() => column('Records', 'Offset')).toEqual(['0']);
  await write('large', [{ value }]);
  await press('Open offset 1 of partition 0');
  await see('The first 50,000 of');
  expect(await elementCount()).toBeLessThan(MAX_ELEMENTS);
  expect((await page.textContent('body')).length).toBeLessThan(60_000);
  await press('Show more');
  await see('The first 100,000 of');

  const [download] = await Promise.all([page.waitForEvent('download'), press('Download')]);
  expect(await readFile(await download.path(), 'utf8')).toBe(JSON.stringify(value));
  await press('Close');
  await press('Oldest');
  await eventually(() => column('Records', 'Offset')).toEqual(['0', '1']);
});

test('no page is wider than a phone', async () => {
  const name = 'long-name.'.repeat(24);
  await write(name, [{ key: name, value: name }]);
  await call(cluster.url, `POST groups/${name}/members/${name}/poll`, {
    topics: [name],
    waitMs: 0,
    sessionTimeoutMs: 300_000,
  });
  await page.setViewportSize({ width: 360, height: 740 });
  for (const [path, text] of [
    ['', 'Address'],
    ['topics', name],
    [`topics/${name}`, 'LEO 1'],
    [`topics/${name}/records`, `"${name}"`],
    [`topics/${name}/settings`, 'cleanup.policy'],
    ['groups', 'Stable'],
    [`groups/${name}`, 'Records behind'],
    ['api', '/v1/topics'],
  ]) {
    await page.goto(`${cluster.url}/#/${path}`);
    await see(text);
    expect(await page.evaluate(() => document.documentElement.scrollWidth), path).toBeLessThanOrEqual(360);
  }
});
