// What reads, polls and streams have in common.

import { DEFAULT_READ_BYTES, MAX_READ_BYTES, RECORD_BATCHES_TYPE, TIME_FORMS } from '@highwater/protocol';
import { BatchesReply, type ByteLimits } from '@highwater/protocol/http';
import type { TObject } from 'typebox';
import { badParameter, wholeNumber } from '../query.ts';
import { parseIsoTime } from '../records/iso-time.ts';

/** Describes a reply with records in both of its forms: JSON, and record batches. */
export function recordsResponse(json: TObject, description: string): object {
  return {
    description,
    content: { 'application/json': { schema: json }, [RECORD_BATCHES_TYPE]: { schema: BatchesReply } },
  };
}

export function readByteLimits(given: ByteLimits): Required<ByteLimits> {
  const { minBytes = 1 } = given;
  const maxBytes = Math.min(given.maxBytes ?? DEFAULT_READ_BYTES, MAX_READ_BYTES);
  if (minBytes > maxBytes)
    throw badParameter('minBytes', `${minBytes}`, `at most maxBytes, which is ${maxBytes}`);
  return { maxBytes, minBytes };
}

export function readTimestamp(text: string, name = 'timestamp'): { timestampMs: number } {
  // A zone's "+" arrives as a space unless the client escapes it.
  const timestampMs =
    wholeNumber(text) ?? parseIsoTime(text) ?? parseIsoTime(text.replace(/ (?=[\d:]+$)/, '+'));
  if (timestampMs === undefined) throw badParameter(name, text, TIME_FORMS);
  return { timestampMs };
}
