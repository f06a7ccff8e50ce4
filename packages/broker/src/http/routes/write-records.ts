import { ERRORS, HighwaterError, RECORD_BATCHES_TYPE } from '@highwater/protocol';
import {
  type RecordOutcome,
  WriteBody,
  WriteProblem,
  WriteQuery,
  WriteReply,
} from '@highwater/protocol/http';
import type { Clock } from '@highwater/runtime';
import * as Type from 'typebox';
import type { Caller } from '../../access/caller.ts';
import { messageFor } from '../../access/disclosure.ts';
import type { Acks, WriteFailure, WriteResult } from '../../core/api.ts';
import { InvalidRecordError } from '../../core/invalid-record-error.ts';
import { type BodyFormat, bodyFormat, JSON_REPLY_TYPE } from '../media-type.ts';
import { ExtendedProblem, listInvalidRecords } from '../problem.ts';
import { type Delay, whyBadDelay } from '../records/delays.ts';
import { parseBatchesWrite } from '../records/parse-batches.ts';
import { parseJsonWrite } from '../records/parse-json.ts';
import { KeyField, parseNdjsonWrite } from '../records/parse-ndjson.ts';
import type { ParsedWrite } from '../records/parsed-write.ts';
import { renderOffsets, renderRuns } from '../records/render-offsets.ts';
import { withTraceContext } from '../records/trace-context.ts';
import { IdentityHeaders, readIdentity } from '../records/write-identity.ts';
import { defineRoute, problemResponse } from '../route.ts';
import { invalidRequest, quote } from '../wording.ts';
import { TopicParams } from './params.ts';
import { readTimestamp } from './read-options.ts';

const FORMATS: readonly BodyFormat[] = ['json', 'ndjson', 'batches'];
const ACKS = new Map<string, Acks>([
  ['all', 'all'],
  ['-1', 'all'],
  ['1', 1],
  ['0', 0],
]);

const PARSERS = { json: parseJsonWrite, ndjson: parseNdjsonWrite, batches: parseBatchesWrite };

export const writeRecords = defineRoute({
  method: 'POST',
  url: '/v1/topics/:topic/records',
  operationId: 'writeRecords',
  summary: 'Append records to a topic',
  params: TopicParams,
  query: WriteQuery,
  headers: IdentityHeaders,
  rawBody: {
    content: {
      'application/json': { schema: WriteBody },
      'application/x-ndjson': { schema: Type.String({ description: 'One JSON value a line.' }) },
      [RECORD_BATCHES_TYPE]: {
        schema: Type.String({ format: 'binary', description: "A JSON head, and Kafka's record batches." }),
      },
    },
  },
  response: {
    200: WriteReply,
    202: Type.Object(WriteReply.properties, { description: 'With acks=0: queued, with offsets of -1.' }),
    default: problemResponse(WriteProblem),
  },
  async handle({ params, query, reply }, { api, caller, clock, uploads, recordMemory }) {
    const acks = readAcks(query.acks);
    const { headers } = reply.request;
    const format = bodyFormat(headers, FORMATS);
    const delay = readDelay(query, clock);
    const parse = chooseParser(format, query.keyField, delay);
    // Fingerprints are stored, so that of a write without a delay must not change.
    const reading = delay ? [format, query.keyField, delay] : [format, query.keyField];
    const identify = readIdentity(reply.request.raw, acks, reading);
    // A client that makes batches itself gathers the records of many traces in one request.
    const isBatching = format === 'batches' || 'producer-sequences' in headers;
    const { body, transfer } = await uploads.receive(reply.raw);
    let locate: ParsedWrite['locate'] | undefined;
    try {
      const result = await recordMemory.run(
        body.length,
        () =>
          isBatching ? parse(body, clock.wallMs()) : withTraceContext(parse(body, clock.wallMs()), headers),
        (write) => {
          ({ locate } = write);
          return api.write(params.topic, write.records, acks, identify?.(body, write), query.topicId);
        },
      );
      if (result.failures !== undefined)
        throw partlyFailed(caller, result, result.failures, identify !== undefined);
      reply.code(acks === 0 ? 202 : 200).header('content-type', JSON_REPLY_TYPE);
      return format === 'batches' ? renderRuns(result) : renderOffsets(result);
    } catch (error) {
      if (!(error instanceof InvalidRecordError) || locate === undefined) throw error;
      const message = `${locate(error.recordIndex)}: ${error.message}`;
      throw new ExtendedProblem(error.code, message, listInvalidRecords(error));
    } finally {
      transfer.release();
    }
  },
});

function readAcks(text = 'all'): Acks {
  const acks = ACKS.get(text);
  if (acks !== undefined) return acks;
  throw new HighwaterError('INVALID_REQUIRED_ACKS', `acks is ${quote(text)}. Use all, -1, 1 or 0.`);
}

function readDelay(
  { delayMs, deliverAt: time }: Type.Static<typeof WriteQuery>,
  clock: Clock,
): Delay | undefined {
  if (delayMs === undefined && time === undefined) return undefined;
  const deliverAt = time === undefined ? undefined : readTimestamp(time, 'deliverAt').timestampMs;
  const delay = { delayMs, deliverAt };
  const fault = whyBadDelay(delay, clock.wallMs());
  if (fault) throw invalidRequest(`In the query: ${fault}`);
  return delay;
}

function chooseParser(
  format: BodyFormat,
  path?: string,
  delay?: Delay,
): (body: Buffer, nowMs: number) => ParsedWrite {
  if (path === undefined && delay === undefined) return PARSERS[format];
  if (format !== 'ndjson')
    throw invalidRequest(
      path === undefined
        ? 'A delay in the query is for Content-Type: application/x-ndjson. In JSON, give each record a "delayMs" or a "deliverAt".'
        : 'keyField is for Content-Type: application/x-ndjson. In any other body, give each record a "key".',
    );
  const keyField = path === undefined ? undefined : new KeyField(path);
  return (body, nowMs) => parseNdjsonWrite(body, nowMs, keyField, delay);
}

/** The problem for a write in which some records failed. It lists every record's outcome. */
function partlyFailed(
  caller: Caller,
  result: WriteResult,
  failures: readonly (WriteFailure | undefined)[],
  repeatIsSafe: boolean,
): ExtendedProblem {
  const counts = { stored: 0, rejected: 0, unknown: 0 };
  const records = result.partitions.map((partition, index): RecordOutcome => {
    const failure = failures[index];
    counts[failure?.outcome ?? 'stored']++;
    return failure === undefined
      ? { outcome: 'stored', partition, offset: result.offsets[index] as number }
      : { outcome: failure.outcome, partition, code: failure.code };
  });
  const first = failures.find((failure) => failure !== undefined) as WriteFailure;
  const noneStored = counts.rejected === records.length;
  const summary = noneStored
    ? 'Nothing was stored.'
    : `Stored: ${counts.stored}, rejected: ${counts.rejected}, unknown: ${counts.unknown}. "records" says which.`;
  // A client that repeats whatever is retriable must not store a record twice.
  const retriable =
    (noneStored || repeatIsSafe) &&
    failures.every((failure) => failure === undefined || ERRORS[failure.code].retriable);
  return new ExtendedProblem(first.code, `${messageFor(caller, first)} ${summary}`, { retriable, records });
}
