import { expect, test } from 'vitest';
import { zstd } from '../src/records/compression/zstd.ts';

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

test('a large result leaves the shared instance and its earlier results intact', () => {
  const small = zstd.compress(Buffer.from('small'));
  const earlier = zstd.decompress(small, MIB);
  const large = Buffer.alloc(20 * MIB, 'large');
  expect(zstd.decompress(zstd.compress(large), 64 * MIB).equals(large)).toBe(true);
  expect([earlier, zstd.decompress(small, MIB)].map(String)).toEqual(['small', 'small']);
});
