import { Consumer } from '@highwater/client';
import { describe, expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { range, sharedCluster, takeAndStop } from '../support/client.ts';
import { toolsFor } from '../support/tools.ts';

const shared = sharedCluster({ brokers: 1, config: { 'num.partitions': 2 } });
const { start, output, expectFailure } = toolsFor(() => shared.cluster.bootstrap);
const rows = async (flags: string) =>
  (await output(`consumer-groups ${flags}`))
    .trimEnd()
    .split('\n')
    .map((line) => line.replace(/ +/g, ' '));

describe('consumer-groups', () => {
  test('it lists and describes a group, and deletes it once its member has left', async () => {
    const topic = await shared.topicWith(5);
    const options = {
      bootstrap: shared.cluster.bootstrap,
      group: 'billing',
      member: 'one',
      clientId: 'shop',
    };
    const consumer = new Consumer(options).subscribe(topic);
    await takeAndStop(consumer, 2);
    await consumer.commit();

    expect(await rows('--list')).toEqual(['billing']);
    expect(await rows('--describe --group billing')).toEqual([
      'GROUP TOPIC PARTITION CURRENT-OFFSET LOG-END-OFFSET LAG CONSUMER-ID HOST CLIENT-ID',
      `billing ${topic} 0 2 5 3 one 127.0.0.1 shop`,
    ]);
    expect((await rows('--describe --all-groups --members'))[1]).toBe('billing one 127.0.0.1 shop 1');
    expect((await rows('--describe --group billing --state'))[1]).toBe('billing sticky Stable 1');
    expect(JSON.parse(await output('consumer-groups --describe --group billing --json'))).toEqual({
      groups: [await shared.admin.describeGroup('billing')],
    });
    await expectFailure('consumer-groups --delete --group billing', 'has 1 member');

    await consumer.close();
    expect(await start('consumer-groups --delete --group missing --group billing').ended).toMatchObject({
      code: 1,
      stdout: "Deletion of requested consumer groups ('billing') was successful.\n",
      stderr: expect.stringContaining('missing'),
    });
    expect(await shared.admin.listGroups()).toEqual([]);
  });

  test('it says where a lag is unknown, and why', async () => {
    const topic = await shared.topicWith(4, 2);
    await shared.admin.resetOffsets('partial', { topic, partitions: [0], to: 1 });
    const { stdout, stderr } = await start('consumer-groups --describe --group partial').ended;
    expect(stdout.replace(/ +/g, ' ')).toContain(
      `partial ${topic} 0 1 2 1 - - -\npartial ${topic} 1 - 2 unknown -`,
    );
    expect(stderr).toContain('is unknown where it has no commit');
    await shared.admin.deleteGroup('partial');
  });

  test('it resets offsets, but only with --execute', async () => {
    const topic = await shared.topicWith(0, 2);
    const records = range(10).map((value) => ({ value, partition: value % 2, timestamp: value * 1_000 }));
    await api(shared.cluster.url, `/topics/${topic}/records`, { records });
    for (const [flags, expected] of [
      [`--topic ${topic} --to-latest --execute`, [5, 5]],
      [`--topic ${topic}:1 --shift-by -2 --execute`, [5, 3]],
      ['--all-topics --to-datetime 1970-01-01T00:00:02.500 --execute', [2, 1]],
      ['--all-topics --to-offset 4 --execute', [4, 4]],
    ] as const) {
      await rows(`--reset-offsets --group audit ${flags}`);
      expect(await shared.committed('audit')).toEqual(expected);
    }

    const toStart = `--reset-offsets --group audit --to-earliest --topic ${topic}`;
    expect(await rows(toStart)).toEqual([
      'GROUP TOPIC PARTITION NEW-OFFSET',
      `audit ${topic} 0 0`,
      `audit ${topic} 1 0`,
    ]);
    await expectFailure(`consumer-groups ${toStart} --topic misspelt --execute`, 'misspelt');
    expect(await shared.committed('audit')).toEqual([4, 4]);
  });
});

describe('configs', () => {
  test("it alters and describes a topic's settings", async () => {
    const topic = await shared.topicWith(0, 1, { 'segment.bytes': '1048576' });
    const change = '--add-config retention.ms=1000,cleanup.policy=[delete] --delete-config segment.bytes';
    expect(await output(`configs --alter --entity-type topics --entity-name ${topic} ${change}`)).toBe(
      `Completed updating config for topic ${topic}.\n`,
    );
    expect((await shared.admin.describeTopic(topic)).config).toEqual({
      'retention.ms': '1000',
      'cleanup.policy': 'delete',
    });

    const lines = (await output(`configs --describe --topic ${topic}`)).trimEnd().split('\n');
    expect([lines.length, lines[0]]).toEqual([3, `Dynamic configs for topic ${topic} are:`]);
    expect(lines).toContain(
      '  retention.ms=1000 sensitive=false synonyms={DYNAMIC_TOPIC_CONFIG:retention.ms=1000}',
    );
    expect(await output(`configs --describe --topic ${topic} --all`)).toContain(
      'DEFAULT_CONFIG:segment.bytes=',
    );
    await expectFailure(`configs --alter --topic ${topic} --add-config retention.ms=soon`, /retention\.ms/);
  });

  test('a dry run, here or in the topics tool, prints what would go and changes nothing', async () => {
    const topic = await shared.topicWith(3, 2);
    const printed = await output(`configs --alter --topic ${topic} --add-config retention.ms=1 --dry-run`);
    expect(printed).toMatch(
      /would lose 3 of its records \(\d+ B\) for good.\nPARTITION.*\n0 +2 .*\n1 +1 .*\nNothing was changed/,
    );
    const compact = `topics --alter --topic ${topic} --config cleanup.policy=compact`;
    expect(JSON.parse(await output(`${compact} --dry-run --json`)).topics).toMatchObject([
      { name: topic, total: { maxRecords: 0, keylessRecords: 3 } },
    ]);
    await expectFailure(`${compact} --json`, '--json needs --dry-run');
    expect((await shared.admin.describeTopic(topic)).config).toEqual({});
  });

  test("it describes a broker's settings", async () => {
    const { entities } = JSON.parse(await output('configs --describe --entity-type brokers --json'));
    expect(entities).toMatchObject([{ type: 'broker', name: '1' }]);
    expect(entities[0].config).toContainEqual({ key: 'num.partitions', value: '2', source: 'broker' });
  });
});

test.each([
  ['configs --alter --broker 1 --add-config num.partitions=3', 'cannot be altered while it runs'],
  ['consumer-groups --describe', 'needs --group'],
  ['consumer-groups --list --reset-offsets', 'cannot be used with'],
  [
    'consumer-groups --reset-offsets --group a --all-topics --to-latest --to-offset 0',
    'Give one of --to-earliest',
  ],
  ['consumer-groups --reset-offsets --group a --all-topics --to-datetime 2020-01-01', 'needs a time of day'],
])('%s is refused', (command, message) => expectFailure(command, message));
