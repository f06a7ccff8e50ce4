import { describe, expect, test } from 'vitest';
import { api, readPartition } from '../support/api.ts';
import { range, sharedCluster } from '../support/client.ts';
import { eventually, freePort, highwater, temporaryDirectory } from '../support/commands.ts';
import { toolsFor } from '../support/tools.ts';

const shared = sharedCluster({ brokers: 1 });
const { start, inShell, withInput, output, expectFailure } = toolsFor(() => shared.cluster.bootstrap);
const stored = async (topic: string) =>
  (await readPartition(shared.cluster.url, topic, 0)).map(({ key, value }) => [key, value]);

describe('console-producer', () => {
  const produce = async (input: string | Buffer, flags = '') => {
    const topic = await shared.topicWith(0, 1, { 'max.message.bytes': '100000' });
    const result = await withInput(input, `console-producer --topic ${topic} ${flags}`.trim());
    return { ...result, records: await stored(topic) };
  };

  test('a byte order mark, any line ending, blank lines and no last newline change nothing', async () => {
    const { code, records } = await produce(
      '\uFEFFada\t{"n":1}\r\n\r\n \nzoë\t a\tb \rgrace\tNULL',
      '--property parse.key=TRUE --property null.marker=NULL',
    );
    expect([code, records]).toEqual([
      0,
      [
        ['ada', { n: 1 }],
        ['zoë', ' a\tb '],
        ['grace', null],
      ],
    ]);
  });

  test('input far larger than its buffer is stored whole and in order', async () => {
    const lines = range(20_000).map((number) => `é${number}`);
    const { code, records } = await produce(
      lines.join('\r\n'),
      '--producer-property acks=1 --producer-property buffer.memory=500000',
    );
    expect([code, records.map(([, value]) => value)]).toEqual([0, lines]);
  });

  test.each([
    [
      'no separator',
      'a:1\r\n\r\nb\nc:3',
      '--property parse.key=true --property key.separator=:',
      /Line 3 has no key separator ":".*1 acknowledged/,
      1,
    ],
    ['Latin-1', Buffer.from('a\nzoë\nc', 'latin1'), '', /Line 2 is not UTF-8/, 1],
    ['UTF-16', Buffer.from('\uFEFFa\nb', 'utf16le'), '', /Line 1 is not UTF-8/, 0],
    [
      'too much for a request',
      `a\n${'x'.repeat(2_000)}`,
      '--producer-property max.request.size=1000',
      /Line 2 is longer than 1000/,
      1,
    ],
    [
      'too much for the topic',
      `a\n${'x'.repeat(200_000)}`,
      '',
      /Line 2 is not stored.*max\.message\.bytes/,
      1,
    ],
  ])('a line with %s is named, and those before it are stored', async (_, input, flags, message, count) => {
    const { code, stderr, records } = await produce(input, flags);
    expect(stderr).toMatch(message);
    expect([code, records.length]).toEqual([1, count]);
  });

  test('it sends a line while its input stays open, and Ctrl-C says how far it got', async () => {
    const topic = await shared.topicWith(0);
    const script = 'mkfifo pipe; exec 3<>pipe; echo one >&3; exec "$@" <&3';
    const tool = inShell(script, `console-producer --topic ${topic}`, temporaryDirectory());
    await eventually(async () => expect(await stored(topic)).toEqual([[null, 'one']]));
    tool.signalGroup('SIGINT');
    expect(await tool.ended).toMatchObject({ code: 130, stderr: expect.stringContaining('1 acknowledged') });
  });
});

describe('console-consumer', () => {
  test("it prints Kafka's columns, with each value as it was stored, and makes no group", async () => {
    const topic = await shared.topicWith(0);
    const records = [
      {
        key: 'ada',
        value: '{"total": 12.50}',
        valueFormat: 'text',
        headers: { a: '1', b: null },
        timestamp: 5,
      },
      { value: null, timestamp: 6 },
    ];
    await api(shared.cluster.url, `/topics/${topic}/records`, { records });
    const flags = ['key', 'offset', 'partition', 'headers', 'timestamp'].map(
      (name) => `--property print.${name}=true`,
    );
    expect(
      await start(`console-consumer --topic ${topic} --from-beginning --max-messages 2 ${flags.join(' ')}`)
        .ended,
    ).toEqual({
      code: 0,
      stdout:
        'CreateTime:5\tPartition:0\tOffset:0\ta:1,b:null\tada\t{"total": 12.50}\n' +
        'CreateTime:6\tPartition:0\tOffset:1\tNO_HEADERS\tnull\tnull\n',
      stderr: 'Processed a total of 2 messages\n',
    });
    expect(await shared.admin.listGroups()).toEqual([]);
  });

  test('it reads one partition from an offset, and from the end by default', async () => {
    const topic = await shared.topicWith(8, 2);
    expect(await output(`console-consumer --topic ${topic} --partition 1 --offset 2 --max-messages 2`)).toBe(
      '5\n7\n',
    );
    expect(await output(`console-consumer --topic ${topic} --timeout-ms 500`)).toBe('');
    await expectFailure(`console-consumer --topic ${topic} --partition 2`, 'partitions 0 to 1');
    await expectFailure(`console-consumer --topic ${topic} --partition 0 --offset 99`, /99/);
  });

  test('a group goes on after what was printed, and Ctrl-C commits and leaves', async () => {
    const topic = await shared.topicWith(5);
    const command = `console-consumer --topic ${topic} --group ${topic} --from-beginning`;
    expect(await output(`${command} --max-messages 2`)).toBe('0\n1\n');
    const tool = start(command);
    await tool.printed(/^4$/m);
    tool.signalGroup('SIGINT');
    expect(await tool.ended).toMatchObject({ code: 0, stdout: '2\n3\n4\n' });
    expect(await shared.admin.describeGroup(topic)).toMatchObject({ members: [], offsets: [{ offset: 5 }] });
  });

  test('a closed pipe ends it quietly, with nothing committed that the pipe did not take', async () => {
    const topic = await shared.topicWith(0);
    await api(shared.cluster.url, `/topics/${topic}/records`, {
      records: range(400).map(() => ({ value: 'x'.repeat(2_000) })),
    });
    const result = await inShell(
      '"$@" | head -c 3',
      `console-consumer --topic ${topic} --group ${topic} --from-beginning`,
    ).ended;
    expect(result).toEqual({ code: 0, stdout: '"xx', stderr: 'Processed a total of 0 messages\n' });
    expect(await shared.admin.describeGroup(topic)).toMatchObject({
      members: [],
      offsets: [{ offset: null, lag: 400 }],
    });
  });
});

test.each([
  ['console-producer --topic a --property parse.keys=true', 'The keys are parse.key'],
  ['console-producer --topic a --producer-property acks=2', /Use one of.*all/],
  ['console-consumer --topic a --offset 3', '--offset needs --partition'],
  ['console-consumer --topic a --zookeeper localhost:2181', '--bootstrap-server'],
])('%s is refused', (command, message) => expectFailure(command, message));

test.each([
  ['console-producer', '--broker-list'],
  ['console-consumer', '--bootstrap-server'],
])('%s fails at once when no broker is at its %s', async (tool, flag) => {
  const address = `127.0.0.1:${await freePort()}`;
  expect(await highwater([tool, '--topic', 'a', flag, address]).ended).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`No broker is available at http://${address}`),
  });
});

test("console-consumer labels a time as its topic's message.timestamp.type does", async () => {
  const topic = await shared.topicWith(1, 1, { 'message.timestamp.type': 'LogAppendTime' });
  const { stdout } = await withInput(
    '',
    `console-consumer --topic ${topic} --from-beginning --max-messages 1 --property print.timestamp=true`,
  );
  expect(stdout).toMatch(/^LogAppendTime:\d+\t0\n$/);
});
