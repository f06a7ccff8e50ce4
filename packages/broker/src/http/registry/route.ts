import type { FastifyReply } from 'fastify';
import type { SchemaDescription, SchemaRegistryApi, VersionDescription } from '../../core/schemas/api.ts';
import type { RenderedReply } from '../flow/reads.ts';
import { withJsonBody } from '../json/body.ts';
import type { JsonReader } from '../json/reader.ts';
import { REGISTRY_MEDIA_TYPE } from '../media-type.ts';
import type { Front, Route } from '../route.ts';
import { Query } from './parameters.ts';

/** This leaves room for a schema of the largest size, with the escapes of a JSON string. */
const MAX_BODY_BYTES = 4 * 1024 * 1024;

export interface RegistryCall<Body = undefined> {
  readonly schemas: SchemaRegistryApi;
  readonly params: Readonly<Record<'subject' | 'version' | 'id' | 'guid', string>>;
  readonly query: Query;
  readonly body: Body;
  readonly reply: FastifyReply;
}

interface RegistryRoute<Body> {
  readonly method: Route['method'];
  readonly url: string;
  /** The route's name in the metrics. */
  readonly operationId: string;
  readonly readBody?: (json: JsonReader) => Body;
  /** A change has a short reply. Any other route is a read, which may be run again once there is memory for its reply. */
  readonly isChange?: true;
  /** Returns the reply's JSON, or its bytes. */
  handle(call: RegistryCall<Body>): Promise<unknown>;
}

/** Unlike `defineRoute`, this checks nothing against a schema, since Confluent's clients send more than is documented. */
export function defineRegistryRoute<Body = undefined>(definition: RegistryRoute<Body>): Route {
  const { method, url, operationId, readBody, isChange, handle } = definition;
  const answer = async (reply: FastifyReply, { api, reads }: Front, body: Body): Promise<unknown> => {
    const { params, query } = reply.request;
    const call = {
      schemas: api.schemas,
      params,
      query: new Query(query as object),
      body,
      reply,
    } as RegistryCall<Body>;
    const render = async (): Promise<RenderedReply> => {
      const result = await handle(call);
      const bytes = Buffer.isBuffer(result) ? result : Buffer.from(JSON.stringify(result));
      return { bytes, largeRecords: [], redo: render };
    };
    const payload = isChange
      ? (await render()).bytes
      : await reads.serve(reply, { waitMs: 0, asBatches: false }, render);
    // A schema is users' text, which a browser must not take for a page.
    reply.header('content-type', REGISTRY_MEDIA_TYPE).header('x-content-type-options', 'nosniff');
    return payload;
  };
  return {
    method,
    url,
    schema: { operationId },
    handle(_request, reply, front) {
      if (!readBody) return answer(reply, front, undefined as Body);
      const use = (json: JsonReader): Promise<unknown> => {
        const body = readBody(json);
        json.finish();
        return answer(reply, front, body);
      };
      return withJsonBody(reply, front.uploads, MAX_BODY_BYTES, use);
    },
  };
}

/** As in Confluent's API, the type of an Avro schema and an empty list of references are left out. */
export function renderSchema({ id, guid, type, references, metadata, text }: SchemaDescription): object {
  return {
    id,
    guid,
    schemaType: type === 'AVRO' ? undefined : type,
    references:
      references.length > 0
        ? references.map(({ name, subject, version }) => ({ name, subject, version }))
        : undefined,
    metadata,
    schema: text,
  };
}

export function renderVersion(described: VersionDescription): object {
  const { subject, version, isDeleted } = described;
  return { subject, version, ...renderSchema(described), deleted: isDeleted || undefined };
}
