import type { IncomingHttpHeaders, IncomingMessage } from 'node:http';
import { HighwaterError, RECORD_BATCHES_TYPE } from '@highwater/protocol';
import { quote } from './wording.ts';

export const JSON_REPLY_TYPE = 'application/json; charset=utf-8';

export const REGISTRY_MEDIA_TYPE = 'application/vnd.schemaregistry.v1+json';

export type BodyFormat = 'json' | 'ndjson' | 'batches';

// None of these content types can be sent by an HTML form, or from another origin without a preflight.
const FORMATS = new Map<string, BodyFormat>([
  ['application/json', 'json'],
  [REGISTRY_MEDIA_TYPE, 'json'],
  ['application/vnd.schemaregistry+json', 'json'],
  ['application/x-ndjson', 'ndjson'],
  ['application/ndjson', 'ndjson'],
  ['application/jsonl', 'ndjson'],
  ['application/x-jsonlines', 'ndjson'],
  [RECORD_BATCHES_TYPE, 'batches'],
]);

/** The curl options that an error suggests. There are none for record batches, which nobody makes by hand. */
const ADVICE: Partial<Record<BodyFormat, string>> = {
  json: "-H 'Content-Type: application/json'",
  ndjson: "-H 'Content-Type: application/x-ndjson' for one value a line",
};

export function hasBody(headers: IncomingHttpHeaders): boolean {
  return headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > 0;
}

export function bodyFormat(headers: IncomingHttpHeaders, accepted: readonly BodyFormat[]): BodyFormat {
  const { 'content-type': type = '' } = headers;
  const format = FORMATS.get(type) ?? FORMATS.get(type.replace(/;.*/, '').trim().toLowerCase());
  if (format === undefined || !accepted.includes(format)) throw unsupportedMediaType(type, accepted);
  return format;
}

/** Whether the request's body is compressed. Throws for any encoding but gzip. */
export function isGzipped({ 'content-encoding': encoding }: IncomingHttpHeaders): boolean {
  if (encoding === undefined || /^(identity)?$/i.test(encoding)) return false;
  if (/^(x-)?gzip$/i.test(encoding)) return true;
  throw new HighwaterError(
    'UNSUPPORTED_MEDIA_TYPE',
    `Content-Encoding ${quote(encoding)} is not supported. Use gzip, or send the body uncompressed.`,
  );
}

/** Only a client that names the type in `Accept` gets record batches. A wildcard means JSON. */
export function acceptsBatches({ accept = '' }: IncomingHttpHeaders): boolean {
  return lists(accept, RECORD_BATCHES_TYPE);
}

/**
 * `fetch` and browsers list every encoding that they know, unasked. Within one machine gzip would only halve their
 * speed, so a local client gets gzip only if it lists no other encoding.
 */
export function wantsGzip({ headers, socket }: IncomingMessage): boolean {
  const encodings = headers['accept-encoding'];
  if (encodings === undefined || !lists(encodings, 'gzip')) return false;
  return !encodings.includes(',') || socket.remoteAddress !== socket.localAddress;
}

/** Whether a header such as `Accept` names the choice, with a weight above zero. */
function lists(header: string, choice: string): boolean {
  return header.split(',').some((entry) => {
    const [name = '', ...parameters] = entry.toLowerCase().split(';');
    return name.trim() === choice && !parameters.some((text) => /^\s*q=0(\.0*)?\s*$/.test(text));
  });
}

export function unsupportedMediaType(type: string, accepted: readonly BodyFormat[]): HighwaterError {
  const cause =
    type === '' ? 'The request has no Content-Type' : `Content-Type ${quote(type)} is not accepted here`;
  const advice = accepted.flatMap((format) => ADVICE[format] ?? []).join(', or ');
  return new HighwaterError('UNSUPPORTED_MEDIA_TYPE', `${cause}. With curl, add ${advice}.`);
}
