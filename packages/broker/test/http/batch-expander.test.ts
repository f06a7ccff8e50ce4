import { encodeBatch, expandRecords, rebuildBatch, stampBatch, withRecords } from '@highwater/protocol';
import { CpuThrottle } from '@highwater/runtime';
import { systemClock } from '@highwater/runtime/system';
import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { BatchExpander } from '../../src/http/records/batch-expander.ts';
import { renderPage } from '../../src/http/records/render-page.ts';
import { startFront } from './support/front.ts';

function compressed(sizes, baseOffset = 0, codec = 'gzip') {
  const batch = encodeBatch(
    sizes.map((size) => ({ key: null, value: Buffer.alloc(size, 'x'), headers: [], timestampMs: 1 })),
  );
  stampBatch(batch, baseOffset, 0);
  return withRecords(batch, expandRecords(batch), sizes.length, codec);
}

test('paging through expanded batches gives each record once, and ends after the last batch', async () => {
  const expander = new BatchExpander(systemClock);
  const shape = fc.record({
    sizes: fc.array(fc.constantFrom(0, 10, 30_000, 200_000), { minLength: 1, maxLength: 10 }),
    codec: fc.constantFrom('none', 'gzip', 'lz4'),
  });
  const limits = fc.record({
    maxRecords: fc.integer({ min: 1, max: 20 }),
    maxBytes: fc.constantFrom(1, 100_000, 2 ** 20),
  });
  const property = fc.asyncProperty(
    fc.array(shape, { minLength: 1, maxLength: 3 }),
    limits,
    async (shapes, limit) => {
      const isKept = ({ offset }) => offset % 3 !== 2;
      let endOffset = 0;
      const log = shapes.map(({ sizes, codec }) => {
        endOffset += sizes.length;
        return { endOffset, batch: rebuildBatch(compressed(sizes, endOffset - sizes.length, codec), isKept) };
      });
      const seen = [];
      for (let offset = 0; offset < endOffset; ) {
        const batches = Buffer.concat(
          log.filter((each) => each.endOffset > offset).map(({ batch }) => batch),
        );
        const [page] = await expander.expand(
          [
            {
              offset,
              batches,
              leaderEpoch: 0,
              startOffset: 0,
              highWatermark: endOffset,
              lastStableOffset: endOffset,
            },
          ],
          limit,
        );
        const { records, nextOffset } = JSON.parse(
          renderPage({ topic: 't', partition: 0, ...limit }, page).bytes,
        );
        expect(nextOffset).toBeGreaterThan(offset);
        seen.push(...records.map(({ offset, value }) => ({ offset, size: value.length })));
        offset = nextOffset;
      }
      expect(seen).toEqual(
        shapes
          .flatMap(({ sizes }) => sizes)
          .map((size, offset) => ({ offset, size }))
          .filter(isKept),
      );
    },
  );
  await fc.assert(property, { seed: 3, numRuns: 25 });
  expander.clear();
});

test('reads, polls and streams of a batch that expands a lot wait for the CPU throttle, and share one expansion', async () => {
  const batches = compressed(Array.from({ length: 100 }, () => 60_000));
  const page = {
    topic: 't',
    partition: 0,
    offset: 0,
    batches,
    startOffset: 0,
    highWatermark: 100,
    lastStableOffset: 100,
    leaderEpoch: 0,
  };
  const pages = { pages: [page], gaps: [], unavailable: [] };
  const poll = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: '{"topics":["t"],"maxRecords":1}',
  };
  const requests = [
    ['topics/t/partitions/0/records?maxRecords=1'],
    ['groups/g/members/m/poll', poll],
    ['topics/t/stream'],
  ];
  for (const first of requests) {
    const clock = { ...systemClock };
    const throttled = vi.spyOn(CpuThrottle.of(clock), 'run');
    const { api, url } = await startFront({}, clock);
    api.read = async () => page;
    api.consumers = {
      findTopic: async () => ({ id: 'id', partitionCount: 1 }),
      readMany: async () => pages,
      poll: async () => ({ ...pages, assignment: [], cursorAfter: String }),
    };
    for (const [path, options] of [first, ...requests]) {
      let text = '';
      for await (const chunk of (await fetch(`${url}/v1/${path}`, options)).body) {
        text += Buffer.from(chunk);
        if (text.includes('"offset":0')) break;
      }
      expect([text.includes('"offset":0'), throttled.mock.calls.length]).toEqual([true, 1]);
    }
  }
});
