import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { COMMAND_PATH } from '@highwater/supervisor';
import { type Cluster, startCluster } from '@highwater/testing';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { eventually, freePort, highwater, launch } from '../support/commands.ts';
import { toolsFor } from '../support/tools.ts';
import { writeValues } from '../support/values.ts';

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster();
});
afterAll(() => cluster?.stop());

const run = (flags: string, bootstrap = cluster.bootstrap) =>
  highwater(['topics', '--bootstrap-server', bootstrap, ...flags.split(' ')]).ended;

async function topics(flags: string, bootstrap?: string) {
  const { code, stdout, stderr } = await run(flags, bootstrap);
  expect({ code, stderr }).toEqual({ code: 0, stderr: '' });
  return stdout;
}

const directoriesOf = (topic: string) =>
  [1, 2, 3].map((id) =>
    readdirSync(cluster.logDirOf(id))
      .filter((name) => name.startsWith(`${topic}-`))
      .sort(),
  );

describe('topics', () => {
  test('3 partitions with 1 replica put one directory on each broker', async () => {
    expect(await topics('--create --topic test --partitions 3 --replication-factor 1')).toBe(
      'Created topic test.\n',
    );
    const directories = directoriesOf('test');
    expect(directories.toSorted()).toEqual([['test-0'], ['test-1'], ['test-2']]);

    const rows = [0, 1, 2].map((partition) => {
      const id = directories.findIndex(([name]) => name === `test-${partition}`) + 1;
      return `\tTopic: test\tPartition: ${partition}\tLeader: ${id}\tReplicas: ${id}\tIsr: ${id}\n`;
    });
    expect(await topics('--describe --topic test')).toBe(
      `Topic: test\tPartitionCount: 3\tReplicationFactor: 1\tConfigs: \n${rows.join('')}`,
    );
  });

  test('with 3 replicas each broker has every directory and leads one partition', async () => {
    await topics('--create --topic copied --partitions 3 --replication-factor 3');
    await eventually(() =>
      expect(directoriesOf('copied')).toEqual(Array(3).fill(['copied-0', 'copied-1', 'copied-2'])),
    );
    const text = await topics('--describe --topic copied');
    const rows = [...text.matchAll(/Leader: (\d)\tReplicas: \1,\d,\d\tIsr: \d,\d,\d\n/g)];
    expect(rows.map(([, leader]) => leader).sort()).toEqual(['1', '2', '3']);
  });

  test('a topic is grown, configured, listed and deleted', async () => {
    await topics('--create --topic app.log --config retention.ms=60000');
    await topics('--create --topic app-log');
    expect(await topics('--create --topic app.log --if-not-exists')).toBe('');
    expect(await run('--create --topic app.log')).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/exists/),
    });

    await topics('--alter --topic app.log --partitions 2 --config retention.bytes=5000');
    expect(await topics('--describe --topic app.log')).toMatch(
      /^Topic: app.log\tPartitionCount: 2\tReplicationFactor: 3\tConfigs: retention.bytes=5000,retention.ms=60000\n/,
    );
    expect(JSON.parse(await topics('--describe --topic app.log --json'))).toMatchObject({
      topics: [{ name: 'app.log', partitions: [{ partition: 0 }, { partition: 1 }] }],
    });
    expect(await topics('--list --topic app.*')).toBe('app-log\napp.log\n');

    await topics('--delete --topic app.log');
    expect(await topics('--delete --topic app.log --if-exists')).toBe('');
    expect(JSON.parse(await topics('--list --topic app.* --json'))).toMatchObject({
      topics: [{ name: 'app-log' }],
    });
  });

  test.each([
    ['--create --topic wide --replication-factor 4', /4.*3/],
    ['--create --topic ../x', /"\.\.\/x" is not a valid topic name/],
    ['--create --topic odd --config retention.ms=soon', /retention\.ms.*soon/],
    ['--describe --topic absent', /No topic matches "absent"/],
    ['--delete --topic (', /not a name or a pattern/],
    ['--delete', /--delete needs --topic/],
    ['--topic test', /Give one of --create/],
    ['--list --delete --topic test', /cannot be used with/],
    ['--alter --topic test --replication-factor 2', /--replication-factor.*cannot be used with.*--alter/],
    ['--list --zookeeper localhost:2181', /--bootstrap-server/],
  ])('%s is refused', async (flags, message) => {
    expect(await run(flags)).toEqual({ code: 1, stdout: '', stderr: expect.stringMatching(message) });
  });

  test('with no broker up, the addresses are named', async () => {
    const address = `127.0.0.1:${await freePort()}`;
    expect(await run('--list', address)).toMatchObject({ code: 1, stderr: expect.stringContaining(address) });
  });

  test('the filters find what a dead broker held, through the next address', async () => {
    await topics('--create --topic sick.one --partitions 3 --replication-factor 1');
    await topics('--create --topic sick.three');
    const rows = async (filter: string) => {
      const text = await topics(`--describe --topic sick.* --${filter}-partitions`);
      return text.split('\n').filter(Boolean);
    };
    expect(await rows('under-replicated')).toEqual([]);

    await cluster.kill(1, 'SIGTERM');
    const offline = expect.stringMatching(/^\tTopic: sick.one\t.*Leader: none\tReplicas: 1\t/);
    const shrunk = expect.stringMatching(/^\tTopic: sick.three\t.*Isr: [23],[23]$/);
    await eventually(async () => expect(await rows('under-replicated')).toEqual([offline, shrunk]));
    expect(await rows('unavailable')).toEqual([offline]);
    expect(await rows('under-min-isr')).toEqual([offline]);
    await cluster.restart(1);
  });
});

describe('dump-log', () => {
  let segment: string;
  beforeAll(async () => {
    for (let batch = 0; batch < 3; batch++) {
      await writeValues(
        cluster.url,
        'dumped',
        Array.from({ length: 1000 }, (_, i) => `message_${batch * 1000 + i}`),
      );
    }
    segment = join(cluster.logDirOf(2), 'dumped-0', '0'.repeat(20));
    await cluster.kill(2, 'SIGTERM');
  });
  afterAll(() => cluster.restart(2));

  test('prints batches, and records when asked', async () => {
    const batches = await highwater(['dump-log', '--files', `${segment}.log`]).ended;
    expect(batches.stdout).toMatch(/^baseOffset: 1000 lastOffset: 1999 count: 1000 .* isvalid: true$/m);
    expect(batches.stdout).not.toContain('payload');

    const { stdout } = await highwater(['dump-log', '--print-data-log', '--files', `${segment}.log`]).ended;
    expect(stdout.match(/^\| offset: (\d+) .* payload: "message_\1"$/gm)).toHaveLength(3000);
  });

  test('goes on past a file that it cannot read, and then fails', async () => {
    const files = `${segment}.index,absent.log,${segment}.timeindex`;
    const { code, stdout, stderr } = await highwater(['dump-log', '--files', files]).ended;
    expect(stdout).toMatch(/^offset: \d+ position: \d+$.*^timestamp: \d+ offset: \d+$/ms);
    expect(stderr).toMatch(/^error: .*absent\.log.*\n$/);
    expect(stderr).toBe('error: Cannot dump absent.log: there is no such file.\n');
    expect(code).toBe(1);
  });

  test('ends quietly when its reader does', async () => {
    const command = [
      process.execPath,
      COMMAND_PATH,
      'dump-log',
      '--print-data-log',
      '--files',
      `${segment}.log`,
    ];
    const piped = launch('bash', ['-o', 'pipefail', '-c', '"$@" | head -n 1', 'bash', ...command]);
    expect(await piped.ended).toEqual({ code: 0, stdout: expect.stringMatching(/^.+\n$/), stderr: '' });
  });
});

test('acls warns that no ACL is enforced, even if nobody reads its output', async () => {
  const { inShell } = toolsFor(() => cluster.bootstrap);
  for (const flags of ['--add --allow-principal User:shop --producer --topic orders', '--list']) {
    const { code, stderr } = await inShell('"$@" | true', `acls ${flags}`).ended;
    expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringContaining('enforces no ACL') });
  }
});
