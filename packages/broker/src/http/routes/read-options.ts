import * as Type from 'typebox';
import { DEFAULT_READ_BYTES, MAX_READ_BYTES } from '../limits.ts';
import { badParameter, wholeNumber } from '../query.ts';
import { parseIsoTime, TIME_FORMS } from '../records/iso-time.ts';

export const ByteLimits = Type.Object({
  maxBytes: Type.Optional(
    Type.Integer({
      minimum: 1,
      default: DEFAULT_READ_BYTES,
      description: `Of keys, values and headers, capped at ${MAX_READ_BYTES}. A larger first record is still returned.`,
    }),
  ),
  minBytes: Type.Optional(Type.Integer({ minimum: 0, default: 1, description: 'What waitMs waits for.' })),
});

export function readByteLimits(given: Type.Static<typeof ByteLimits>): {
  maxBytes: number;
  minBytes: number;
} {
  const { minBytes = 1 } = given;
  const maxBytes = Math.min(given.maxBytes ?? DEFAULT_READ_BYTES, MAX_READ_BYTES);
  if (minBytes > maxBytes)
    throw badParameter('minBytes', `${minBytes}`, `at most maxBytes, which is ${maxBytes}`);
  return { maxBytes, minBytes };
}

export const IsolationParameter = Type.Optional(
  Type.Enum(['read_committed', 'read_uncommitted'], {
    default: 'read_committed',
    description: 'Whether to wait for open transactions and leave out aborted ones.',
  }),
);

export const TimestampParameter = Type.Optional(
  Type.String({ description: `Start at the first record at or after this time: ${TIME_FORMS}.` }),
);

export function readTimestamp(text: string): { timestampMs: number } {
  // A zone's "+" arrives as a space unless the client escapes it.
  const timestampMs =
    wholeNumber(text) ?? parseIsoTime(text) ?? parseIsoTime(text.replace(/ (?=[\d:]+$)/, '+'));
  if (timestampMs === undefined) throw badParameter('timestamp', text, TIME_FORMS);
  return { timestampMs };
}
