import { expect, test } from 'vitest';
import { launch } from '../support/commands.ts';
import { passwordOf } from '../support/secured.ts';
import { sharedTlsCluster } from '../support/tls-cluster.ts';
import { type KafkaTool, runKafkaTool } from './peers/kafka.ts';

const shared = sharedTlsCluster();
const { asAdmin, addUser, javaSettings } = shared;

function java(tool: KafkaTool, settings: string, flags: string | string[], options = {}) {
  const words = Array.isArray(flags) ? flags : flags.split(' ');
  return runKafkaTool(
    tool,
    ['--bootstrap-server', shared.cluster.bootstrap, '--command-config', settings, ...words],
    options,
  );
}

/** Most of the tools exit with 0 whatever went wrong, so they must also log no warning or error. */
async function quietly(...args: Parameters<typeof java>) {
  const { stdout, stderr } = await java(...args);
  expect(stdout + stderr).not.toMatch(/WARN|ERROR|Error|Exception/);
  await shared.accessSettled();
  return stdout;
}

function kcat(
  user: string,
  flags: string,
  { password = passwordOf(user), mechanism = 'SCRAM-SHA-512', input = '' } = {},
) {
  const settings = shared.authority.write(
    [
      `bootstrap.servers=${shared.cluster.bootstrap}`,
      'security.protocol=SASL_SSL',
      `ssl.ca.location=${shared.authority.caFile}`,
      'ssl.endpoint.identification.algorithm=https',
      `sasl.mechanisms=${mechanism}`,
      `sasl.username=${user}`,
      `sasl.password=${password}`,
    ].join('\n'),
  );
  const lines = input ? ['-l', shared.authority.write(input)] : [];
  return launch('kcat', ['-F', settings, ...flags.split(' '), ...lines]).ended;
}

async function userWithTopic(name: string) {
  await asAdmin('POST /v1/topics', { name, partitions: 3 });
  await addUser(name, `write topic ${name}`, `read topic ${name}`, `read group ${name}`);
}

const sortedLines = (text: string) => text.trim().split('\n').sort();

test.each(['SCRAM-SHA-256', 'SCRAM-SHA-512', 'PLAIN'])(
  'kcat produces and consumes with TLS and %s, but not with a wrong password',
  async (mechanism) => {
    const name = `kcat-${mechanism}`;
    await userWithTopic(name);
    expect(await kcat(name, `-P -t ${name}`, { mechanism, input: 'a\nb\nc\n' })).toMatchObject({ code: 0 });
    const { stdout } = await kcat(name, `-G ${name} -X auto.offset.reset=earliest -c 3 ${name}`, {
      mechanism,
    });
    expect(sortedLines(stdout)).toEqual(['a', 'b', 'c']);
    expect(await kcat(name, '-L -m 3', { mechanism, password: 'wrong' })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('SASL authentication error'),
    });
  },
);

test.each(['SCRAM-SHA-256', 'SCRAM-SHA-512'])(
  'the Java client produces and consumes with TLS and %s, but not with a wrong password',
  async (mechanism) => {
    const name = `java-${mechanism}`;
    await userWithTopic(name);
    const settings = javaSettings(name, { mechanism });
    await quietly('kafka-console-producer', settings, `--topic ${name}`, { input: 'a\nb\nc\n' });
    const read = await quietly(
      'kafka-console-consumer',
      settings,
      `--topic ${name} --group ${name} --from-beginning --max-messages 3`,
    );
    expect(sortedLines(read).filter((line) => line.length === 1)).toEqual(['a', 'b', 'c']);
    const { stdout, stderr } = await java(
      'kafka-topics',
      javaSettings(name, { mechanism, password: 'wrong' }),
      '--list',
      { exitCode: 1 },
    );
    expect(stdout + stderr).toContain('SaslAuthenticationException');
  },
);

test('kafka-acls adds, lists and removes, and each change holds', async () => {
  await asAdmin('POST /v1/topics', { name: 'team-orders' });
  await addUser('ada');
  const admin = javaSettings('admin');
  const write = () => kcat('ada', '-P -t team-orders -p 0 -X message.timeout.ms=60000', { input: 'x\n' });
  const refused = { code: 1, stderr: expect.stringContaining('Topic authorization failed') };
  const resource = '--topic team- --resource-pattern-type prefixed';
  const acl = `--allow-principal User:ada --operation Write ${resource}`;
  expect(await write()).toMatchObject(refused);

  await quietly('kafka-acls', admin, `--add ${acl}`);
  expect(await quietly('kafka-acls', admin, `--list ${resource}`)).toMatch(
    /name=team-, patternType=PREFIXED.*principal=User:ada, host=\*, operation=WRITE, permissionType=ALLOW/s,
  );
  expect(await write()).toMatchObject({ code: 0 });
  const { stdout, stderr } = await java('kafka-acls', javaSettings('ada'), '--list', { exitCode: 1 });
  expect(stdout + stderr).toContain('ClusterAuthorizationException');

  await quietly('kafka-acls', admin, `--remove --force ${acl}`);
  expect(await quietly('kafka-acls', admin, `--list ${resource}`)).not.toContain('User:ada');
  expect(await write()).toMatchObject(refused);
});

test('kafka-configs adds, describes and deletes a SCRAM user', async () => {
  const admin = javaSettings('admin');
  const user = '--entity-type users --entity-name bob';
  const logIn = async () => (await kcat('bob', '-L -m 10', { password: 'builder' })).code;

  await quietly(
    'kafka-configs',
    admin,
    `--alter --add-config SCRAM-SHA-512=[iterations=8192,password=builder] ${user}`,
  );
  expect(await quietly('kafka-configs', admin, `--describe ${user}`)).toMatch(
    /'bob'.*SCRAM-SHA-512=iterations=8192/,
  );
  expect(await logIn()).toBe(0);

  await quietly('kafka-configs', admin, `--alter --delete-config SCRAM-SHA-512 ${user}`);
  expect(await quietly('kafka-configs', admin, '--describe --entity-type users')).not.toContain('bob');
  expect(await logIn()).toBe(1);
});
