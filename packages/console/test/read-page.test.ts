import fc from 'fast-check';
import { expect, test } from 'vitest';
import { ApiError } from '../src/api/error.ts';
import { PAGE_RECORDS, readPage } from '../src/records/read-page.ts';

const LARGE = 'x'.repeat(1_000_000);

/** Reads as a broker does: forward only, within its limits, and the first record whatever its size. */
function brokerWith(logs) {
  return async (partition, { offset, until = Infinity, maxRecords, maxBytes = 2 ** 20 }) => {
    const { startOffset, endOffset, records } = logs[partition];
    const from = { earliest: startOffset, latest: endOffset }[offset] ?? offset;
    if (from < startOffset || from > endOffset) throw new ApiError(416, '', 'Out of range.');
    const wanted = records.filter((record) => record.offset >= from && record.offset < until);
    let bytes = 0;
    const sent = wanted.slice(0, maxRecords).filter(({ value }, index) => {
      bytes += value.length;
      return index === 0 || bytes <= maxBytes;
    });
    const nextOffset = sent.length < wanted.length ? sent.at(-1).offset + 1 : Math.min(until, endOffset);
    return { records: sent, nextOffset, startOffset, lastStableOffset: endOffset };
  };
}

function logsOf(writes, partitionCount, startOffset = 0, endGap = 0) {
  const logs = Array.from({ length: partitionCount }, () => ({
    startOffset,
    endOffset: startOffset,
    records: [],
  }));
  writes.forEach(({ to, gap, large }, timestamp) => {
    const partition = to % partitionCount;
    const log = logs[partition];
    const offset = log.endOffset + gap;
    log.records.push({ partition, offset, timestamp, key: null, value: large ? LARGE : 'v', headers: [] });
    log.endOffset = offset + 1;
  });
  for (const log of logs) log.endOffset += endGap;
  return logs;
}

const everywhere = (logs, position) => new Map(logs.map((_, partition) => [partition, position]));
const inTurn = (length, large = false) => Array.from({ length }, (_, to) => ({ to, gap: 0, large }));

test('paging either way gives every record once, in order, across gaps and large records', async () => {
  const rarely = (often, seldom) =>
    fc.oneof({ arbitrary: fc.constant(often), weight: 9 }, { arbitrary: seldom, weight: 1 });
  const write = fc.record({
    to: fc.nat(3),
    gap: rarely(0, fc.nat(1e6)),
    large: rarely(false, fc.constant(true)),
  });
  const writesOf = fc.array(write, { maxLength: 200, size: 'max' });
  await fc.assert(
    fc.asyncProperty(
      writesOf,
      fc.nat(3),
      fc.nat(99),
      fc.nat(2),
      fc.boolean(),
      async (writes, more, start, endGap, backward) => {
        const logs = logsOf(writes, 1 + more, start, endGap);
        const seen = [];
        for (let next = everywhere(logs, backward ? 'latest' : 'earliest'); next; ) {
          const page = await readPage(brokerWith(logs), next, backward);
          expect(page.faults).toEqual([]);
          expect(page.records.length).toBeLessThanOrEqual(PAGE_RECORDS);
          seen.push(...page.records.map(({ timestamp }) => timestamp));
          next = page.next;
        }
        expect(backward ? seen.reverse() : seen).toEqual([...writes.keys()]);
      },
    ),
    { seed: 8, numRuns: 60 },
  );
});

test('a page of large records is cut short, and keeps only their beginnings', async () => {
  const logs = logsOf(inTurn(100, true), 1);
  const { records, next } = await readPage(brokerWith(logs), everywhere(logs, 'latest'), true);
  expect(records[0].offset).toBe(99);
  expect(records.length).toBeLessThan(10);
  expect(JSON.stringify(records).length).toBeLessThan(5000);
  expect(next.get(0)).toBe(records.at(-1).offset);
});

test('a partition that cannot be read is named, and fails the page only if all do', async () => {
  const logs = logsOf(inTurn(4), 2);
  const read = (partition, query) =>
    partition === 0
      ? Promise.reject(new ApiError(503, '', 'No leader.'))
      : brokerWith(logs)(partition, query);
  expect(await readPage(read, everywhere(logs, 'earliest'), false)).toMatchObject({
    records: [{ timestamp: 1 }, { timestamp: 3 }],
    faults: ['Partition 0: No leader.'],
  });
  await expect(readPage(read, new Map([[0, 'earliest']]), false)).rejects.toThrow('No leader.');
});
