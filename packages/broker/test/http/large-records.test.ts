import { encodeBatch, expandRecords, loadCodec, withRecords } from '@highwater/protocol';
import { systemClock } from '@highwater/runtime/system';
import { expect, test, vi } from 'vitest';
import { startFront } from './support/front.ts';

await loadCodec('zstd');

const MIB = 1024 * 1024;
const LINES = `[\n${'"é",\r\n'.repeat(MIB / 6)}0]`;
const VALUES = ['1', '\0'.repeat(MIB + 1), '2', LINES, '3'];
const EXPECTED = [1, VALUES[1], 2, JSON.parse(LINES), 3];

/** A front whose one partition has the values, in one batch. */
async function startWith(values, codec, clock = systemClock) {
  const plain = encodeBatch(
    values.map((value) => ({ key: null, value: Buffer.from(value), headers: [], timestampMs: 1 })),
  );
  const batches = withRecords(plain, expandRecords(plain), values.length, codec);
  const ends = {
    leaderEpoch: 0,
    startOffset: 0,
    highWatermark: values.length,
    lastStableOffset: values.length,
  };
  const pageAt = (offset) => ({ topic: 't', partition: 0, offset, batches, ...ends });
  const pagesAt = (offset) => ({ pages: [pageAt(offset)], gaps: [], unavailable: [] });
  const { api, url } = await startFront({}, clock);
  api.read = async () => pageAt(0);
  api.consumers = {
    findTopic: async () => ({ id: 'id', partitionCount: 1 }),
    readMany: async ([{ offset }]) => pagesAt(Number(offset) || 0),
    poll: async () => ({ ...pagesAt(0), assignment: [], cursorAfter: String }),
  };
  return `${url}/v1`;
}

test.each(['none', 'gzip', 'snappy', 'lz4', 'zstd'])(
  'large records keep their places among small ones in a read, a poll and a stream, with codec %s',
  async (codec) => {
    const url = await startWith(VALUES, codec);
    const read = await fetch(`${url}/topics/t/partitions/0/records?maxBytes=${16 * MIB}`);
    const poll = await fetch(`${url}/groups/g/members/m/poll`, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ topics: ['t'], maxBytes: 16 * MIB }),
    });
    const lists = [(await read.json()).records, (await poll.json()).records];
    const chunks = [];
    for await (const chunk of (await fetch(`${url}/topics/t/stream`)).body) {
      chunks.push(chunk);
      if (Buffer.concat(chunks.slice(-2)).includes('"value":3,"headers":[]}\n')) break;
    }
    const lines = Buffer.concat(chunks)
      .toString()
      .split(/[\r\n]/);
    lists.push(lines.filter((line) => line.startsWith('data: ')).map((line) => JSON.parse(line.slice(6))));
    for (const records of lists)
      expect(JSON.stringify(records.map(({ value }) => value)) === JSON.stringify(EXPECTED)).toBe(true);
  },
);

test.each([
  ['escaped', '\0'.repeat(4 * MIB)],
  ['checked for JSON', `[${'0,'.repeat(2 * MIB)}`],
])('other work goes on while a large record is %s', async (_how, value) => {
  const clock = { ...systemClock };
  const url = await startWith([value], 'none', clock);
  const deferrals = vi.spyOn(clock, 'defer');
  const { records } = await (await fetch(`${url}/topics/t/partitions/0/records`)).json();
  expect(records[0].value === value).toBe(true);
  expect(deferrals.mock.calls.length).toBeGreaterThan(value.length / (64 * 1024));
});
