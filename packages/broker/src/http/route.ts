import { type Failure, HighwaterError } from '@highwater/protocol';
import type { Clock } from '@highwater/runtime';
import type { FastifyReply, FastifyRequest } from 'fastify';
import type { Static, TObject, TSchema } from 'typebox';
import type { AccessApi } from '../access/access-admin.ts';
import type { Caller } from '../access/caller.ts';
import type { CallerApi } from '../access/guarded-api.ts';
import type { Connections } from './flow/connections.ts';
import type { Reads } from './flow/reads.ts';
import type { RecordBudget } from './flow/record-budget.ts';
import type { Uploads } from './flow/uploads.ts';
import { readParameters } from './query.ts';
import type { BatchExpander } from './records/batch-expander.ts';
import type { SharedRenderings } from './records/shared-renderings.ts';
import { problemResponse } from './schemas.ts';

/** What a route works with. `api` and `access` refuse what the caller has no right to. */
export interface Front {
  readonly caller: Caller;
  readonly api: CallerApi;
  readonly access: AccessApi;
  readonly enforcesAcls: boolean;
  readonly clock: Clock;
  readonly connections: Connections;
  readonly uploads: Uploads;
  /** Apart, since a poll keeps its memory while it waits for the very writes that need some too. */
  readonly pollUploads: Uploads;
  readonly recordBudget: RecordBudget;
  readonly reads: Reads;
  readonly expander: BatchExpander;
  readonly renderings: SharedRenderings;
  /** What this client may be told of an error. An unexpected one is logged. */
  explain(error: unknown, request: FastifyRequest): Failure;
}

interface RouteSchema<Params extends TObject, Query extends TObject> {
  readonly operationId: string;
  readonly summary: string;
  readonly params?: Params;
  readonly querystring?: Query;
  /** The route reads these itself. */
  readonly headers?: TObject;
  /** The route reads its own body, taking the names of the fields from here. */
  readonly body?: TSchema | { content: Record<string, { schema: TSchema }> };
  readonly response: Record<string, object>;
}

interface Call<Params, Query> {
  readonly params: Params;
  readonly query: Query;
  readonly reply: FastifyReply;
}

interface RouteDefinition<Params extends TObject, Query extends TObject> {
  readonly method: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly url: string;
  readonly schema: RouteSchema<Params, Query>;
  /** Returns the reply's body. */
  handle(call: Call<Static<Params>, Static<Query>>, front: Front): unknown;
}

export interface Route extends Omit<RouteDefinition<TObject, TObject>, 'handle'> {
  handle(request: FastifyRequest, reply: FastifyReply, front: Front): unknown;
}

/** Some clients send `{}` with every request. */
function mayHaveFields({ headers }: FastifyRequest): boolean {
  return headers['transfer-encoding'] !== undefined || Number(headers['content-length']) > '{}'.length;
}

export function defineRoute<Params extends TObject, Query extends TObject>(
  definition: RouteDefinition<Params, Query>,
): Route {
  const { method, url, schema } = definition;
  const refusesKey = method !== 'GET' && !('idempotency-key' in (schema.headers?.properties ?? {}));
  const refusesBody = method !== 'GET' && schema.body === undefined;
  return {
    method,
    url,
    schema: { ...schema, response: { default: problemResponse(), ...schema.response } },
    handle(request, reply, front) {
      if (refusesKey && request.headers['idempotency-key'] !== undefined)
        throw new HighwaterError(
          'INVALID_REQUEST',
          'Idempotency-Key is for writes of records, so a repeat of this request would not be recognised. Nothing was done. Send it without the header.',
        );
      // Ignoring it would turn a deletion with `{"dryRun":true}`, or with a filter, into a whole and real one.
      if (refusesBody && mayHaveFields(request))
        throw new HighwaterError(
          'INVALID_REQUEST',
          'This request takes no body, and its fields would be ignored. Nothing was done. Send it without one.',
        );
      const params = readParameters(schema.params, request.params as object) as Static<Params>;
      const query = readParameters(schema.querystring, request.query as object) as Static<Query>;
      return definition.handle({ params, query, reply }, front);
    },
  };
}
