import { expect, test } from 'vitest';
import { wantsGzip } from '../src/http/media-type.ts';

test.each([
  ['gzip', '10.0.0.1', true],
  ['gzip, deflate', '10.0.0.1', false],
  ['gzip, deflate', '10.0.0.2', true],
  ['br, gzip;q=0', '10.0.0.2', false],
])(
  'with Accept-Encoding: %s from %s, the broker at 10.0.0.1 compresses: %s',
  (encodings, remoteAddress, expected) => {
    const socket = { localAddress: '10.0.0.1', remoteAddress };
    expect(wantsGzip({ headers: { 'accept-encoding': encodings }, socket })).toBe(expected);
  },
);
