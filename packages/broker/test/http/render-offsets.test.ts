import fc from 'fast-check';
import { expect, test } from 'vitest';
import { renderOffsets } from '../../src/http/records/render-offsets.ts';

test('offsets are rendered as JSON.stringify would, with or without topics', () => {
  const offset = fc.oneof(fc.constantFrom(-1, 0, 9, 10, 10 ** 15, 2 ** 53 - 1), fc.maxSafeNat());
  const entry = fc.record({ topic: fc.stringMatching(/^[\w.-]{1,249}$/), partition: fc.nat(), offset });
  fc.assert(
    fc.property(fc.array(entry), (entries) => {
      const [topics, partitions, offsets] = ['topic', 'partition', 'offset'].map((name) =>
        entries.map((one) => one[name]),
      );
      expect(renderOffsets({ partitions, offsets }, topics)).toBe(JSON.stringify({ offsets: entries }));
      expect(renderOffsets({ partitions, offsets })).toBe(
        JSON.stringify({ offsets: entries.map(({ topic, ...rest }) => rest) }),
      );
    }),
    { seed: 20_270_101 },
  );
});
