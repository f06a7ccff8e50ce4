import type { IncomingHttpHeaders } from 'node:http';
import { HighwaterError, RECORD_BATCHES_TYPE } from '@highwater/protocol';
import { quote } from './wording.ts';

export const JSON_REPLY_TYPE = 'application/json; charset=utf-8';

export type BodyFormat = 'json' | 'ndjson' | 'batches';

// None of these can be sent by an HTML form, or from another origin without a preflight.
const FORMATS = new Map<string, BodyFormat>([
  ['application/json', 'json'],
  ['application/x-ndjson', 'ndjson'],
  ['application/ndjson', 'ndjson'],
  ['application/jsonl', 'ndjson'],
  ['application/x-jsonlines', 'ndjson'],
  [RECORD_BATCHES_TYPE, 'batches'],
]);

/** Nobody makes record batches by hand. */
const ADVICE: Partial<Record<BodyFormat, string>> = {
  json: "-H 'Content-Type: application/json'",
  ndjson: "-H 'Content-Type: application/x-ndjson' for one value a line",
};

export function bodyFormat(headers: IncomingHttpHeaders, accepted: readonly BodyFormat[]): BodyFormat {
  const { 'content-type': type = '', 'content-encoding': encoding = 'identity' } = headers;
  const format = FORMATS.get(type) ?? FORMATS.get(type.replace(/;.*/, '').trim().toLowerCase());
  if (format === undefined || !accepted.includes(format)) throw unsupportedMediaType(type, accepted);
  if (encoding.toLowerCase() !== 'identity')
    throw new HighwaterError(
      'UNSUPPORTED_MEDIA_TYPE',
      `Content-Encoding ${quote(encoding)} is not supported. Send the body uncompressed.`,
    );
  return format;
}

/** Only a client that names the type gets it. A wildcard means JSON. */
export function acceptsBatches({ accept = '' }: IncomingHttpHeaders): boolean {
  return accept.split(',').some((range) => {
    const [type = '', ...parameters] = range.toLowerCase().split(';');
    return type.trim() === RECORD_BATCHES_TYPE && !parameters.some((text) => /^\s*q=0(\.0*)?\s*$/.test(text));
  });
}

export function unsupportedMediaType(type: string, accepted: readonly BodyFormat[]): HighwaterError {
  const cause =
    type === '' ? 'The request has no Content-Type' : `Content-Type ${quote(type)} is not accepted here`;
  const advice = accepted.flatMap((format) => ADVICE[format] ?? []).join(', or ');
  return new HighwaterError('UNSUPPORTED_MEDIA_TYPE', `${cause}. With curl, add ${advice}.`);
}
