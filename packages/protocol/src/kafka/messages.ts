import {
  type Api,
  advertisedRange,
  type RequestInput,
  type RequestOf,
  type ResponseInput,
  type ResponseOf,
  supportsVersion,
} from './api.ts';
import { ApiVersions } from './apis/api-versions.ts';
import { type Decoded, int16, int32, NEVER, string } from './codec/fields.ts';
import { MessageCodec } from './codec/message-codec.ts';
import { KafkaWireError } from './codec/wire-error.ts';
import { WireReader } from './codec/wire-reader.ts';
import { totalBytes, WireWriter } from './codec/wire-writer.ts';
import { KAFKA_ERRORS } from './error-codes.ts';
import { LENGTH_PREFIX_BYTES } from './frame-splitter.ts';

// Encodes and decodes whole requests and responses, with their headers. Only tests act as a client, through
// `encodeRequest` and `decodeResponse`.

/**
 * The most array elements in one request, over all its arrays. An element can be one byte on the wire and a hundred
 * in memory.
 */
export const MAX_REQUEST_ELEMENTS = 100_000;

// The client id is never compact, so that the header of an unknown version can be read.
const HEADER = new MessageCodec(
  { apiKey: int16, apiVersion: int16, correlationId: int32, clientId: string.nullable() },
  NEVER,
);

export type RequestHeader = Readonly<Decoded<typeof HEADER.shape>>;

/** Decodes the header of any API and version, served or not. Here and below, `frame` has no length prefix. */
export function decodeRequestHeader(frame: Buffer): RequestHeader {
  return HEADER.reader(0)(new WireReader(frame)) as RequestHeader;
}

/** Decodes a request's body, in the version that its header names. As in Kafka, bytes after the body are ignored. */
export function decodeRequest<A extends Api>(api: A, frame: Buffer): RequestOf<A> {
  const reader = new WireReader(frame, MAX_REQUEST_ELEMENTS);
  const { apiVersion } = HEADER.reader(0)(reader) as RequestHeader;
  checkVersion(api, apiVersion);
  if (apiVersion >= api.flexibleSince) reader.skipTags();
  return api.request.reader(apiVersion)(reader) as RequestOf<A>;
}

/** Returns the buffers to write, in order, starting with the length prefix. */
export function encodeResponse<A extends Api>(
  api: A,
  { apiVersion, correlationId }: Pick<RequestHeader, 'apiVersion' | 'correlationId'>,
  body: ResponseInput<A>,
): Buffer[] {
  const writer = startFrame(api, apiVersion);
  writer.int32(correlationId);
  if (responseHeaderHasTags(api, apiVersion)) writer.uvarint(0);
  api.response.writer(apiVersion)(writer, body);
  return finishFrame(writer);
}

/**
 * Refuses an ApiVersions request that is too new. The answer is in version 0, and lists the versions to retry with.
 */
export function encodeApiVersionsRefusal(correlationId: number): Buffer[] {
  return encodeResponse(
    ApiVersions,
    { apiVersion: 0, correlationId },
    { errorCode: KAFKA_ERRORS.UNSUPPORTED_VERSION, apiKeys: [advertisedRange(ApiVersions)] },
  );
}

export function encodeRequest<A extends Api>(
  api: A,
  header: Omit<RequestHeader, 'apiKey'>,
  body: RequestInput<A>,
): Buffer[] {
  const writer = startFrame(api, header.apiVersion);
  HEADER.writer(0)(writer, { ...header, apiKey: api.key });
  if (header.apiVersion >= api.flexibleSince) writer.uvarint(0);
  api.request.writer(header.apiVersion)(writer, body);
  return finishFrame(writer);
}

/** `apiVersion` is the request's, since a response does not name its own. */
export function decodeResponse<A extends Api>(
  api: A,
  apiVersion: number,
  frame: Buffer,
): { correlationId: number; body: ResponseOf<A> } {
  const reader = new WireReader(frame);
  const correlationId = reader.int32();
  const version = api.key === ApiVersions.key && isRefusal(frame) ? 0 : apiVersion;
  checkVersion(api, version);
  if (responseHeaderHasTags(api, version)) reader.skipTags();
  const body = api.response.reader(version)(reader) as ResponseOf<A>;
  if (reader.at < frame.length)
    throw new KafkaWireError(`${frame.length - reader.at} bytes follow a ${api.name} response.`);
  return { correlationId, body };
}

function isRefusal(apiVersionsFrame: Buffer): boolean {
  const reader = new WireReader(apiVersionsFrame);
  reader.int32();
  return reader.int16() === KAFKA_ERRORS.UNSUPPORTED_VERSION;
}

/**
 * The ApiVersions response has no tags in its header, since a client reads it before it knows the broker's
 * versions.
 */
function responseHeaderHasTags(api: Api, version: number): boolean {
  return version >= api.flexibleSince && api.key !== ApiVersions.key;
}

function checkVersion(api: Api, version: number): void {
  if (supportsVersion(api, version)) return;
  throw new KafkaWireError(
    `${api.name} version ${version} is not supported: use ${api.minVersion} to ${api.maxVersion}.`,
  );
}

function startFrame(api: Api, version: number): WireWriter {
  checkVersion(api, version);
  const writer = new WireWriter();
  writer.int32(0);
  return writer;
}

function finishFrame(writer: WireWriter): Buffer[] {
  const parts = writer.finish();
  (parts[0] as Buffer).writeInt32BE(totalBytes(parts) - LENGTH_PREFIX_BYTES);
  return parts;
}
