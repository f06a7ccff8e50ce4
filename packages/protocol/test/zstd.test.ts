import { createRequire } from 'node:module';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import {
  encodeBatch,
  expandIfQuick,
  expandRecords,
  expandRecordsInPool,
  expandThrottled,
  loadCodec,
  withRecords,
} from '../src/index.ts';
import { zstd } from '../src/records/compression/zstd.ts';

await loadCodec('zstd');

const MIB = 1024 * 1024;
const MAGIC = '28b52ffd';
/** The frame's last block, which holds "abc" uncompressed. */
const RAW_BLOCK = '190000616263';

test('concatenated frames are all read, with or without a content size', () => {
  const withoutSize = Buffer.from(`${MAGIC}0000${RAW_BLOCK}`, 'hex');
  const frames = Buffer.concat([withoutSize, zstd.compress(Buffer.from('def')), withoutSize]);
  expect(zstd.decompress(frames, 9).toString()).toBe('abcdefabc');
  expect(zstd.decompress(frames, 8)).toBeUndefined();
});

test('the size that a frame declares is not allocated', () => {
  const declaring3GiB = Buffer.from(`${MAGIC}8000000000c0${RAW_BLOCK}`, 'hex');
  expect(() => zstd.decompress(declaring3GiB, MIB)).toThrow('zstd error 20');
});

test('a large result leaves the library and its earlier results intact', () => {
  const small = zstd.compress(Buffer.from('small'));
  const earlier = zstd.decompress(small, MIB);
  const large = Buffer.alloc(20 * MIB, 'large');
  expect(zstd.decompress(zstd.compress(large), 64 * MIB).equals(large)).toBe(true);
  expect([earlier, zstd.decompress(small, MIB)].map(String)).toEqual(['small', 'small']);
});

test('the limit holds for a frame that declares its size', () => {
  const frame = zstd.compress(Buffer.alloc(1000));
  expect([zstd.decompress(frame, 1000)?.length, zstd.decompress(frame, 999)]).toEqual([1000, undefined]);
});

test('callers share one load, and a load that failed is tried again', async () => {
  // The query gives a second copy of the module, which has loaded nothing.
  const { zstd: fresh } = await import('../src/records/compression/zstd.ts?fresh');
  using init = vi.spyOn(createRequire(import.meta.url)('@bokuweb/zstd-wasm'), 'init');
  init.mockRejectedValueOnce(new Error('EMFILE')).mockResolvedValue(undefined);
  await expect(fresh.load()).rejects.toThrow('EMFILE');
  expect(() => fresh.compress(Buffer.from('a'))).toThrow('before loadCodec');
  await Promise.all([fresh.load(), fresh.load()]);
  expect([init.mock.calls.length, fresh.load]).toEqual([2, undefined]);
});

test.each([
  ['expandRecordsInPool', expandRecordsInPool],
  ['expandThrottled', (batch) => expandThrottled({ run: async (task) => task() }, batch, (bytes) => bytes)],
])('%s loads the library before it expands a batch', async (_name, expand) => {
  const plain = encodeBatch([{ key: null, value: Buffer.from('a'), headers: [], timestampMs: 1 }]);
  const batch = withRecords(plain, expandRecords(plain), 1, 'zstd');
  const finishLoading = () => {
    zstd.load = undefined;
  };
  onTestFinished(finishLoading);
  zstd.load = () => setImmediate().then(finishLoading);
  expect(expandIfQuick(batch)).toBeUndefined();
  expect(await expand(batch)).toEqual(expandRecords(plain));
});
