import { type Cluster, startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Member } from '../support/members.ts';
import {
  call,
  column,
  confirm,
  eventually,
  fill,
  follow,
  page,
  press,
  role,
  see,
  useBrowser,
} from './support.ts';

useBrowser();

let cluster: Cluster;
beforeAll(async () => {
  // A loaded machine must not make a broker look dead. A killed one is noticed by its connection.
  cluster = await startCluster({ brokers: 3, config: { 'broker.session.timeout.ms': 30_000 } });
});
afterAll(() => cluster?.stop());

const open = (path = '', broker = 1) => page.goto(`${cluster.urlOf(broker)}/#/${path}`);
const api = (request: string, body?: unknown) => call(cluster.url, request, body);
const write = (topic: string, records: object[]) => api(`POST topics/${topic}/records`, { records });
const numbered = (length: number) => Array.from({ length }, (_, value) => ({ value }));
const values = () => column('Records', 'Value');

test('a topic is created, written to and tailed, and JSON keeps its text both ways', async () => {
  await open();
  await follow('Topics');
  await see('No topics yet');
  await press('Create topic');
  await fill({ Name: 'my orders', Partitions: '2', Settings: 'retention.ms=1d\n\n' });
  await press('Create');
  await see('is not a valid topic name', page.getByRole('alert'));
  await fill({ Name: 'orders' });
  await confirm('Create');
  await role('article', 'Partition 1').waitFor();
  expect((await api('GET topics/orders')).config).toEqual({ 'retention.ms': '86400000' });

  await follow('Records');
  await see('No records yet');
  await press('Write a record');
  await fill({ Key: 'ada', Partition: '1', Value: '1,"partition":0' });
  await press('Write');
  await see('The value is not JSON');
  const json = '{"id":12345678901234567890,  "total":1.0}';
  await fill({ Value: json });
  await confirm('Write');
  await eventually(values).toEqual([json]);
  const stored = await api('GET topics/orders/partitions/1/records?valueFormat=text');
  expect(stored.records).toMatchObject([{ key: 'ada', value: json }]);

  await write('orders', [
    { value: null, partition: 0 },
    { value: '/w==', valueFormat: 'base64', partition: 0 },
  ]);
  await eventually(values).toEqual(['base64/w==', 'tombstone', json]);
  await press('Open offset 0 of partition 1');
  await eventually(() => role('region', 'Value').locator('pre').textContent()).toBe(
    '{\n  "id": 12345678901234567890,\n  "total": 1.0\n}',
  );
});

test('records are found by offset and by local time, and paged both ways', async () => {
  const firstMs = Date.UTC(2020, 0, 1);
  await api('POST topics', { name: 'history', config: { 'retention.ms': -1 } });
  await write(
    'history',
    numbered(120).map(({ value }) => ({ value, timestamp: firstMs + value * 60_000 })),
  );
  const ends = async () => {
    const shown = await values();
    return [shown[0], shown.at(-1)];
  };
  await open('topics/history/records');
  await press('Newest');
  await press('Next page');
  await eventually(ends).toEqual(['69', '20']);
  await press('Previous page');
  await eventually(ends).toEqual(['119', '70']);

  await press('Offset');
  await role('textbox', 'From offset').fill('7');
  await press('Show');
  await eventually(ends).toEqual(['7', '56']);
  await role('textbox', 'From offset').fill('500');
  await press('Show');
  await see('Offset 500 is out of range');

  await press('Time');
  await page.getByLabel('From local time').fill('2020-01-01T07:00');
  await press('Show');
  await eventually(ends).toEqual(['90', '119']);
  expect((await column('Records', 'Time'))[0]).toBe('2020-01-01 07:00:00.000');
});

test('a flood of records leaves the tail bounded, and at the newest', async () => {
  await api('POST topics', { name: 'flood' });
  await open('topics/flood/records');
  await see('No records yet');
  await write('flood', numbered(20_000));
  await eventually(async () => (await values())[0]).toBe('19999');
  expect((await values()).length).toBeLessThanOrEqual(100);
});

test("writes show in their topic's chart", async () => {
  await write('busy', numbered(1));
  await open('topics/busy');
  await eventually(async () => {
    await write('busy', numbered(10));
    return role('figure', 'Records a second').locator('strong').textContent();
  }).toMatch(/[1-9]/);
});

test('a hidden tab asks for nothing, and catches up when it is shown', async () => {
  await write('quiet', [{ value: 1 }]);
  await page.clock.install();
  await open('topics/quiet/records');
  await eventually(values).toEqual(['1']);
  const setHidden = (value: boolean) =>
    page.evaluate((value) => {
      Object.defineProperty(document, 'hidden', { value, configurable: true });
      document.dispatchEvent(new Event('visibilitychange'));
    }, value);
  await Promise.all([
    page.waitForEvent('requestfailed', (request) => request.url().includes('/stream')),
    setHidden(true),
  ]);
  const calls = await page.evaluateHandle(() => {
    const urls = [];
    const original = fetch;
    window.fetch = (url, options) => urls.push(url) && original(url, options);
    return urls;
  });
  await write('quiet', [{ value: 2 }]);
  await page.clock.runFor(60_000);
  expect(await calls.jsonValue()).toEqual([]);
  await setHidden(false);
  await eventually(values).toEqual(['2', '1']);
  expect(await calls.jsonValue()).toContain('v1/cluster');
});

test("a group's lag falls as its member reads, and rises when its offsets are reset", async () => {
  await write('invoices', numbered(300));
  const member = new Member([cluster.url], 'billing', 'worker-1', {
    topics: ['invoices'],
    sessionTimeoutMs: 300_000,
  });
  await member.pollFor(100, { maxRecords: 100 });
  await member.commit();
  await open('groups');
  await eventually(() => column('Groups', 'Lag')).toEqual(['200']);
  await follow('billing');
  const lag = () => role('figure', 'Lag').locator('strong').textContent();
  await eventually(lag).toBe('200');
  expect(await column('Members', 'Partitions')).toEqual(['invoices: 0']);

  await member.pollFor(200);
  await member.leave();
  await eventually(lag).toBe('0');
  await see('Nobody is reading');

  await press('Reset offsets…');
  await press('Preview');
  await eventually(() => column('New offsets', 'After')).toEqual(['0']);
  expect((await api('GET groups/billing')).offsets).toMatchObject([{ offset: 300 }]);
  await fill({ 'Type “billing” to confirm': 'billing' });
  await confirm('Reset offsets');
  await eventually(lag).toBe('300');

  await press('Delete…');
  await fill({ 'Type “billing” to confirm': 'billing' });
  await confirm('Delete group');
  await see('No groups yet');
});

test('a total lag with an unknown part says so', async () => {
  await api('POST topics', { name: 'halves', partitions: 2 });
  await write(
    'halves',
    [0, 0, 1].map((partition) => ({ partition, value: 1 })),
  );
  await api('PUT groups/partial/offsets', { topic: 'halves', partitions: [0], to: 0 });
  await open('groups');
  await eventually(() => column('Groups', 'Lag')).toEqual(['At least 2']);
  await follow('partial');
  await eventually(() => column('Offsets', 'Lag')).toEqual(['2', 'Unknown']);
  await see('It cannot be measured in 1 partition.');
  await api('DELETE groups/partial');
  await api('DELETE topics/halves');
});

test('markup in a key, value, header, group or member name shows as text', async () => {
  const markup = (place: string) => `<img src=x onerror=alert(1) class=injected>/../?#%41&amp;${place}</td>`;
  const [key, value, name, header, group, member] = ['key', 'value', 'name', 'header', 'group', 'member'].map(
    markup,
  );
  const expectText = async (...texts: string[]) => {
    for (const text of texts) await see(text);
    expect(await page.locator('.injected').count()).toBe(0);
  };
  await write('markup', [{ key, value: { value }, headers: { [name]: header } }]);
  await new Member([cluster.url], group, member, { topics: ['markup'], sessionTimeoutMs: 300_000 }).pollFor(
    1,
  );

  await open('topics/markup/records');
  await expectText(key, value);
  await press('Open offset 0 of partition 0');
  await expectText(name, header);
  await see(value, role('region', 'Value'));
  await page.keyboard.press('Escape');
  await follow('Groups');
  await follow(group);
  await expectText(group, member);
  await eventually(() => page.title()).toBe(`${group} · Highwater`);
});

test('a topic is configured, grown and deleted by keyboard, each through a dialog', async () => {
  await api('POST topics', { name: 'scratch' });
  await open('topics/scratch/settings');
  async function submit(button: string, text: string) {
    await page.getByRole('dialog').waitFor({ state: 'detached' });
    await role('button', button).press('Enter');
    await page.getByRole('dialog').waitFor();
    await page.keyboard.press('ControlOrMeta+A');
    await page.keyboard.type(text);
    await page.keyboard.press('Enter');
  }
  await submit('Change retention.ms', '2h');
  await see('No record would be removed now.');
  await page.keyboard.press('Enter');
  await see('2 hours', role('table', 'Settings'));
  await eventually(() => page.locator(':focus').getAttribute('aria-label')).toBe('Change retention.ms');
  await submit('Add partitions…', '3');
  await see('The topic has 3 partitions');

  await submit('Delete topic…', 'scratc');
  expect(await role('button', 'Delete topic').isDisabled()).toBe(true);
  expect((await api('GET topics/scratch')).config).toEqual({ 'retention.ms': '7200000' });
  await page.keyboard.type('h');
  await page.keyboard.press('Enter');
  await role('heading', 'Topics').waitFor();
  expect((await api('GET topics')).topics.map(({ name }) => name)).not.toContain('scratch');
});

test('a topic that is deleted under the page says so, and shows its successor afresh', async () => {
  await write('fleeting', [{ value: 'old' }]);
  await open('topics/fleeting/records');
  await eventually(values).toEqual(['"old"']);
  await api('DELETE topics/fleeting');
  await see('This topic was deleted');
  await write('fleeting', [{ value: 'new' }]);
  await eventually(values).toEqual(['"new"']);
});

test('the API reference lists and opens every operation', async () => {
  const { paths } = await (await fetch(`${cluster.url}/openapi.json`)).json();
  await open('api');
  await eventually(() => page.locator('summary').count()).toBe(
    Object.values(paths).flatMap(Object.keys).length,
  );
  await page.locator('summary').evaluateAll((all: HTMLElement[]) => all.map((summary) => summary.click()));
  await eventually(() => page.locator('details pre').count()).toBe(await page.locator('summary').count());
  await see(`curl -X POST '${cluster.url}/v1/topics/TOPIC/records'`);
});

test('the page may not be framed or run other scripts, and is not sent twice', async () => {
  const { headers } = await fetch(cluster.urlOf(2));
  expect(headers.get('content-security-policy')).toMatch(
    /default-src 'none'; script-src 'self';.*frame-ancestors 'none'/,
  );
  expect((await fetch(cluster.url, { headers: { 'if-none-match': headers.get('etag') } })).status).toBe(304);
  expect((await fetch(`${cluster.url}/console/..%2Fhighwater.js`)).status).toBe(404);
});

test('a move shows in its topic and on the overview until it is done', async () => {
  const { partitions } = await api('POST topics', { name: 'moving', replicationFactor: 1 });
  await write('moving', Array(4).fill({ value: 'x'.repeat(900_000) }));
  const to = (partitions[0].leader % 3) + 1;
  const move = { topic: 'moving', partition: 0, replicas: [to] };
  await api('POST moves', { partitions: [move], throttleBytesPerSecond: 1024 });
  await open();
  await eventually(() => column('Moves', 'To brokers')).toEqual([`${to}`]);
  await see('The cluster is healthy');
  await role('link', 'moving', role('table', 'Moves')).click();
  await see(new RegExp(`Moving to broker ${to} · .* of 3.4 MiB`));
  await role('listitem', `Broker ${to}: Joining`).waitFor();

  await api('PATCH moves', { throttleBytesPerSecond: 1e9 });
  await eventually(() =>
    page.locator('.replica').evaluateAll((all) => all.map((one) => one.ariaLabel)),
  ).toEqual([`Broker ${to}: Leader`]);
  // With one replica, it would be offline when the next test kills a broker.
  await api('DELETE topics/moving');
});

test('a killed broker leaves the ISR, with the reason, and returns', async () => {
  await api('POST topics', { name: 'payments', partitions: 3 });
  await write('payments', numbered(30));
  const isrs = () =>
    page
      .getByText(/^ISR /)
      .evaluateAll((all) => all.map((one) => one.textContent.match(/\d/g).sort().join()));
  await open();
  await see('The cluster is healthy');
  await follow('Topics');
  await role('searchbox', 'Find a topic').fill(' PAY');
  await eventually(() => column('Topics', 'Topic')).toEqual(['payments']);
  await follow('payments');
  await eventually(isrs).toEqual(['1,2,3', '1,2,3', '1,2,3']);

  await cluster.kill(3);
  await eventually(isrs).toEqual(['1,2', '1,2', '1,2']);
  await write('payments', [{ value: 1, partition: 0 }]);
  const partition = role('article', 'Partition 0');
  await see('HW 11', partition);
  await see('Its broker is down.', role('listitem', 'Broker 3: Out of sync', partition));
  await follow('Overview');
  await see('The cluster is degraded');
  await see('Broker 3 is down');
  await see('Replica on broker 3: Its broker is down.');

  await page.goBack();
  await cluster.restart(3);
  await eventually(isrs).toEqual(['1,2,3', '1,2,3', '1,2,3']);
  await see('LEO 11', partition.getByRole('listitem', { name: 'Broker 3' }));
  await role('link', 'Cluster: Healthy').waitFor();
});

test('with no controller, a killed broker is down, and the topics that it holds up say why', async () => {
  await api('POST topics', { name: 'stuck', partitions: 3 });
  await open();
  await role('link', 'Cluster: Healthy').waitFor();
  await cluster.kill('controller-1');
  await cluster.kill(3);
  await see('Broker 3 is down');
  await see('The coordinator cannot work');
  await eventually(() => column('Brokers', 'Status')).toEqual(['Up', 'Up', 'Down']);
  await open('topics/stuck');
  await see('Its leader, broker 3, is down, and no controller has elected another.');
  await see('Writes wait for broker 3');

  await cluster.restart('controller-1');
  await cluster.restart(3);
  await role('link', 'Cluster: Healthy').waitFor();
});

test("when the page's own broker dies it points to the others, and the tail resumes on its return", async () => {
  await write('steady', [{ value: 1 }]);
  await open('topics/steady/records', 2);
  await eventually(values).toEqual(['1']);
  await role('link', 'Cluster: Healthy').waitFor();
  await cluster.kill(2);
  await see('Broker 2 is not answering');
  await role('link', 'Cluster: Unknown').waitFor();
  expect(await role('link', 'broker 1').getAttribute('href')).toBe(`${cluster.url}/#/topics/steady/records`);

  await write('steady', [{ value: 2 }]);
  await cluster.restart(2);
  await eventually(values).toEqual(['2', '1']);
  await page.getByText('Broker 2 is not answering').waitFor({ state: 'detached' });
});

test('a partition with no leader says why, and an election is forced only after its cost is shown', async () => {
  const config = { 'min.insync.replicas': 1 };
  const { partitions } = await api('POST topics', { name: 'fragile', replicationFactor: 2, config });
  const [{ partition, replicas }] = partitions;
  const [stale, last] = replicas;
  const survivor = cluster.urlOf(6 - stale - last);
  const described = async () => (await call(survivor, 'GET topics/fragile')).partitions[partition];
  await write('fragile', [{ value: 'kept', partition }]);
  await cluster.kill(stale);
  await eventually(described).toMatchObject({ isr: [last] });
  await call(survivor, 'POST topics/fragile/records', { records: [{ value: 'lost', partition }] });
  await cluster.kill(last);
  await cluster.restart(stale);

  await page.goto(survivor);
  await see('The cluster is unhealthy');
  await follow('fragile');
  await see(`It waits for broker ${last}`, role('article', 'Partition 0'));
  await role('button', 'Force an election…', role('article', `Partition ${partition}`)).click();
  await see('from offset 1 on are lost for good');
  expect(await described()).toMatchObject({ leader: null });
  await fill({ 'Type “fragile” to confirm': 'fragile' });
  await confirm(`Elect broker ${stale}`);
  await role('listitem', `Broker ${stale}: Leader`, role('article', `Partition ${partition}`)).waitFor();
});
