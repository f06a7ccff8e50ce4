// A route is a schema from packages/protocol/src/http and a handler. The handler checks no rights, since `front.api`
// does that. CONTRIBUTING.md has the steps for adding a route.

import type { Readable } from 'node:stream';
import { type Failure, PROBLEM_MEDIA_TYPE } from '@highwater/protocol';
import { Problem } from '@highwater/protocol/http';
import type { Clock } from '@highwater/runtime';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { Null, type Static, type TNull, type TObject, type TSchema, type TUnion } from 'typebox';
import type { AccessApi } from '../access/access-admin.ts';
import type { Caller } from '../access/caller.ts';
import type { CallerApi } from '../access/guarded-api.ts';
import type { Connections } from './flow/connections.ts';
import type { Reads } from './flow/reads.ts';
import type { RecordMemory } from './flow/record-memory.ts';
import type { Uploads } from './flow/uploads.ts';
import { withJsonBody } from './json/body.ts';
import type { JsonReader } from './json/reader.ts';
import { schemaReader } from './json/schema-reader.ts';
import { readParameters } from './query.ts';
import type { BatchExpander } from './records/batch-expander.ts';
import type { Decoder } from './records/decode-values.ts';
import type { SharedRenderings } from './records/shared-renderings.ts';
import { checkGroupNames } from './routes/params.ts';
import { invalidRequest } from './wording.ts';

/** The HTTP front as one caller's handlers see it. `api` and `access` refuse what the caller has no right to. */
export interface Front {
  readonly caller: Caller;
  readonly api: CallerApi;
  readonly access: AccessApi;
  readonly enforcesAcls: boolean;
  readonly clock: Clock;
  readonly connections: Connections;
  readonly uploads: Uploads;
  /** Polls have memory of their own, because a poll keeps its body while it waits for writes, which need memory too. */
  readonly pollUploads: Uploads;
  readonly recordMemory: RecordMemory;
  readonly reads: Reads;
  readonly expander: BatchExpander;
  readonly decoder: Decoder;
  readonly renderings: SharedRenderings;
  /** Returns what this caller may be told of an error, and logs the error if it is unexpected. */
  explain(error: unknown, request: FastifyRequest): Failure;
}

/** A JSON body that is received and parsed before the handler runs. Its memory is reserved until the handler ends. */
interface JsonBody<Body> {
  readonly schema: TObject;
  readonly maxBytes: number;
  read(json: JsonReader): Body;
}

interface Call<Params, Query, Body> {
  readonly params: Params;
  readonly query: Query;
  readonly body: Body;
  readonly reply: FastifyReply;
}

/** A handler returns what the schema of its reply describes, or that same JSON already rendered. */
type ReplyOf<Responses> = Responses extends { 200: infer Schema } | { 201: infer Schema }
  ? Schema extends TObject | TUnion
    ? Static<Schema> | string | Buffer | Readable
    : unknown
  : unknown;

interface RouteDefinition<Params extends TObject, Query extends TObject, Body, Responses> {
  readonly method: Route['method'];
  readonly url: string;
  /** The route's name in OpenAPI and in the metrics. */
  readonly operationId: string;
  readonly summary: string;
  /** Parameters named `group`, `member` or `queue` are also checked as such names, before the body is received. */
  readonly params?: Params;
  readonly query?: Query;
  /** This schema only documents the headers. The handler reads them itself. */
  readonly headers?: TObject;
  readonly body?: JsonBody<Body>;
  /** This schema only documents a body that the handler receives itself, as a write of records does. */
  readonly rawBody?: TSchema | { content: Record<string, { schema: TSchema }> };
  /** The replies by status. A route that lists 204 sends that status once its handler has ended. */
  readonly response: Responses;
  handle(
    call: Call<Static<Params>, Static<Query>, Body>,
    front: Front,
  ): NoInfer<ReplyOf<Responses> | Promise<ReplyOf<Responses>>>;
}

export interface Route {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly url: string;
  /** The route's description, in the form that `@fastify/swagger` takes. */
  readonly schema: { readonly operationId: string; readonly [part: string]: unknown };
  handle(request: FastifyRequest, reply: FastifyReply, front: Front): unknown;
}

export function defineRoute<Params extends TObject, Query extends TObject, Body, Responses extends object>(
  definition: RouteDefinition<Params, Query, Body, Responses>,
): Route {
  const { method, url, operationId, summary, headers, body, rawBody, handle } = definition;
  const refusesKey = method !== 'GET' && !('idempotency-key' in (headers?.properties ?? {}));
  const refusesBody = method !== 'GET' && !body && !rawBody;
  const hasNoContent = 204 in definition.response;
  const parts = {
    params: definition.params,
    querystring: definition.query,
    headers,
    body: body?.schema ?? rawBody,
  };
  const response = { default: problemResponse(Problem), ...definition.response };
  return {
    method,
    url,
    schema: { operationId, summary, ...withoutUndefined(parts), response },
    handle(request, reply, front) {
      if (refusesKey && request.headers['idempotency-key'] !== undefined)
        throw invalidRequest(
          'Idempotency-Key is for writes of records, so a repeat of this request would not be recognised. Nothing was done. Send it without the header.',
        );
      // Ignoring the body would turn a deletion with `{"dryRun":true}`, or with a filter, into a whole and real one.
      if (refusesBody && mayHaveFields(request))
        throw invalidRequest(
          'This request takes no body, and its fields would be ignored. Nothing was done. Send it without one.',
        );
      const params = readParameters(definition.params, request.params as object) as Static<Params>;
      const query = readParameters(definition.query, request.query as object) as Static<Query>;
      checkGroupNames(params);
      const result = body
        ? withJsonBody(reply, front.uploads, body.maxBytes, async (json) =>
            handle({ params, query, body: body.read(json), reply }, front),
          )
        : handle({ params, query, body: undefined as Body, reply }, front);
      return hasNoContent ? Promise.resolve(result).then(() => reply.code(204).send()) : result;
    },
  };
}

export function jsonBody<Schema extends TObject>(schema: Schema, maxBytes: number): JsonBody<Static<Schema>> {
  return { schema, maxBytes, read: schemaReader(schema) };
}

/** The `response` of a route that answers 204. */
export function noContent(description: string): { 204: TNull } {
  return { 204: Null({ description }) };
}

export function problemResponse(schema: TSchema): object {
  return { description: 'A refusal or a failure.', content: { [PROBLEM_MEDIA_TYPE]: { schema } } };
}

/** Some clients send `{}` with every request, so a body of that length is let through. */
function mayHaveFields({ headers }: FastifyRequest): boolean {
  return headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > '{}'.length;
}

/** Fastify warns about a part of a schema that is present and undefined. */
function withoutUndefined(parts: object): object {
  return Object.fromEntries(Object.entries(parts).filter(([, part]) => part !== undefined));
}
