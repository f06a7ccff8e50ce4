import { Producer } from '@highwater/client';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { basic } from '../support/login.ts';
import { ADMIN_PASSWORD, passwordOf, startSecured } from '../support/secured.ts';
import { toolsFor } from '../support/tools.ts';

let secured: Awaited<ReturnType<typeof startSecured>>;
beforeAll(async () => {
  secured = await startSecured({ brokers: 1 });
  vi.stubEnv('HIGHWATER_USERNAME', 'admin').stubEnv('HIGHWATER_PASSWORD', ADMIN_PASSWORD);
});
afterAll(() => {
  vi.unstubAllEnvs();
  return secured?.cluster.stop();
});

const { output, withInput, expectFailure } = toolsFor(() => secured.cluster.bootstrap);

test('an administrator makes a user, lets it produce, and takes both away', async () => {
  const password = (await output('users --add --user shop --generate')).trim();
  expect(await output('users --list')).toBe('shop\n');
  const grant = '--allow-principal User:shop --producer --topic shop. --resource-pattern-type PREFIXED';
  expect(await output(`acls --add ${grant}`)).toContain('operation=WRITE, permissionType=ALLOW');
  expect((await output('acls --list --topic shop.orders --resource-pattern-type match')).split('\n')).toEqual(
    [
      'Current ACLs for resource `ResourcePattern(resourceType=TOPIC, name=shop., patternType=PREFIXED)`:',
      ...['WRITE', 'DESCRIBE', 'CREATE'].map(
        (name) => `\t(principal=User:shop, host=*, operation=${name}, permissionType=ALLOW)`,
      ),
      '',
    ],
  );

  await using producer = new Producer({
    bootstrap: secured.cluster.bootstrap,
    auth: { username: 'shop', password },
  });
  const send = (topic) => producer.send({ topic, value: 1 });
  expect(await send('shop.orders')).toMatchObject({ offset: 0 });
  await expect(send('payroll')).rejects.toMatchObject({ code: 'TOPIC_AUTHORIZATION_FAILED' });

  await expectFailure('acls --remove --allow-principal User:shop --topic shop.', 'No ACL fits');
  await output(`acls --remove ${grant}`);
  await expect(send('shop.orders')).rejects.toMatchObject({ code: 'TOPIC_AUTHORIZATION_FAILED' });
  expect(await output('users --delete --user shop')).toBe('Deleted user shop.\n');
  await expect(send('shop.orders')).rejects.toMatchObject({ code: 'SASL_AUTHENTICATION_FAILED' });
});

test('a password is read from a file as Windows saves it', async () => {
  expect((await withInput('\uFEFFpäss word\r\n \r\n\r\n', 'users --add --user ada')).code).toBe(0);
  const headers = { authorization: basic('ada', 'päss word') };
  expect((await fetch(`${secured.cluster.url}/v1/whoami`, { headers })).status).toBe(200);
  expect((await withInput(Buffer.from('\uFEFFpass', 'utf16le'), 'users --add --user ada')).stderr).toContain(
    'not UTF-8',
  );
});

test('a space that a shell left after a password is refused', async () => {
  expect((await withInput('pass \r\n', 'users --add --user bob')).stderr).toContain('white space');
});

test('a user changes its own password and deletes itself, and is told that both worked', async () => {
  await secured.addUser('eve');
  await output('acls --add --allow-principal User:eve --operation alter --cluster');
  const logIn = (username, password) =>
    vi.stubEnv('HIGHWATER_USERNAME', username).stubEnv('HIGHWATER_PASSWORD', password);
  onTestFinished(() => void logIn('admin', ADMIN_PASSWORD));
  logIn('eve', passwordOf('eve'));
  logIn('eve', (await output('users --add --user eve --generate')).trim());
  expect(await output('users --delete --user eve')).toContain('Deleted user eve. Its ACLs stay');
  await expectFailure('topics --list', 'HIGHWATER_USERNAME and HIGHWATER_PASSWORD');
});

test("all of a resource's ACLs are not removed by accident", () =>
  expectFailure('acls --remove --topic orders', '--force'));
