import { HighwaterError } from '@highwater/protocol';

export const MAX_FRAME_BYTES = 128 * 1024 * 1024;
export const FRAME_TYPE = 'application/vnd.highwater.frame';
export const SECRET_HEADER = 'highwater-secret';
export const PATH_PREFIX = '/internal/';

/** Up to this size, one copy costs less than writing a frame's parts one by one. */
export const JOIN_BYTES = 64 * 1024;

/** The body of a call or a reply: one line of JSON, in which `batches` lists lengths, and then the batches' bytes. */
export interface Frame {
  readonly parts: readonly Buffer[];
  readonly sizeBytes: number;
}

const NEWLINE = 0x0a;

/** The frame refers to the message's batches, and does not copy them. */
export function encodeFrame(message: object): Frame {
  const { batches } = message as { batches?: readonly Buffer[] };
  const json = batches ? { ...message, batches: batches.map((batch) => batch.length) } : message;
  const line = Buffer.from(`${JSON.stringify(json)}\n`);
  const parts: Buffer[] = [line];
  let sizeBytes = line.length;
  for (const batch of batches ?? []) {
    if (batch.length > 0) parts.push(batch);
    sizeBytes += batch.length;
  }
  checkFrameSize(sizeBytes);
  return { parts, sizeBytes };
}

export function checkFrameSize(sizeBytes: number): void {
  if (sizeBytes <= MAX_FRAME_BYTES) return;
  throw new HighwaterError(
    'MESSAGE_TOO_LARGE',
    `A message between services can have ${MAX_FRAME_BYTES} bytes, and this one has ${sizeBytes}.`,
  );
}

/** The batches of the result are views of `body`. */
export function decodeFrame(body: Buffer): object {
  let position = body.indexOf(NEWLINE) + 1;
  const message = parseObject(body.toString('utf8', 0, position));
  if (message.batches !== undefined) {
    if (!Array.isArray(message.batches)) throw malformed('its batches are not a list');
    message.batches = message.batches.map((length) => {
      if (!Number.isInteger(length) || length < 0) throw malformed('a batch has no valid length');
      position += length;
      return body.subarray(position - length, position);
    });
  }
  if (position !== body.length) throw malformed(`it declares ${position} bytes and has ${body.length}`);
  return message;
}

export function parseObject(line: string): { batches?: unknown } {
  let value: unknown;
  try {
    value = JSON.parse(line);
  } catch {
    throw malformed('it does not start with a line of JSON');
  }
  if (typeof value !== 'object' || value === null) throw malformed('its JSON is not an object');
  return value;
}

function malformed(reason: string): HighwaterError {
  return new HighwaterError('INVALID_REQUEST', `A message between services is malformed: ${reason}.`);
}
