import { afterAll, beforeAll, expect, test } from 'vitest';
import { passwordOf, startSecured } from '../support/secured.ts';
import { column, confirm, eventually, fill, follow, page, press, role, see, useBrowser } from './support.ts';

useBrowser();

let secured: Awaited<ReturnType<typeof startSecured>>;
beforeAll(async () => {
  secured = await startSecured({ brokers: 1, config: { 'broker.session.timeout.ms': 30_000 } });
  for (const topic of ['orders', 'salaries', 'secrets'])
    await secured.asAdmin(`POST /v1/topics/${topic}/records`, { records: [{ value: topic }] });
});
afterAll(() => secured?.cluster.stop());

const open = (path = '') => page.goto(`${secured.cluster.url}/#/${path}`);

async function signIn(user: string, password = passwordOf(user)) {
  await page.getByLabel('User name').fill(user);
  await page.getByLabel('Password').fill(password);
  await press('Sign in');
}

test('a user signs in, tails and signs out, and the browser keeps nothing', async () => {
  await open('topics/orders/records');
  await signIn('admin', 'a guess');
  await page.getByRole('alert').waitFor();
  await signIn('admin');
  await eventually(() => column('Records', 'Value')).toEqual(['"orders"']);
  await press('Write a record');
  await fill({ Value: '2' });
  await confirm('Write');
  await eventually(() => column('Records', 'Value')).toEqual(['2', '"orders"']);
  expect(await page.evaluate(() => [localStorage.length, sessionStorage.length, document.cookie])).toEqual([
    0,
    0,
    '',
  ]);

  await Promise.all([
    page.waitForEvent('requestfailed', (request) => request.url().includes('/stream')),
    press('Sign out'),
  ]);
  await see('You are signed out');
  expect(await page.textContent('body')).not.toContain('orders');
  expect(await page.evaluate(async () => (await fetch('v1/whoami', { credentials: 'omit' })).status)).toBe(
    401,
  );
});

test('a user with few rights sees what they may, and is told why not the rest', async () => {
  await secured.addUser('zoë', 'read topic orders', 'describe topic salaries');
  await open();
  await signIn('zoë');
  await see('Nothing that you may see is wrong');
  await follow('Topics');
  await eventually(() => column('Topics', 'Topic')).toEqual(['orders', 'salaries']);

  await follow('orders');
  await follow('Records');
  await see('"orders"');
  await press('Write a record');
  await fill({ Value: '3' });
  await press('Write');
  await see(/User:zoë.*write/i, page.getByRole('alert'));
  await press('Cancel');
  await follow('Settings');
  await see("You may not see this topic's settings");
  await open('topics/secrets');
  await role('heading', 'You may not see this topic').waitFor();

  await open('topics/salaries/records');
  await see('You may not see these records');
  await secured.grant('zoë', 'read topic salaries');
  await press('Try again');
  await see('"salaries"');
});

test('a user who is removed is sent back to the form', async () => {
  await secured.addUser('bob');
  await open();
  await signIn('bob');
  await role('button', 'Sign out').waitFor();
  await secured.asAdmin('DELETE /v1/users/bob');
  await see('The broker no longer accepts your login');
});
