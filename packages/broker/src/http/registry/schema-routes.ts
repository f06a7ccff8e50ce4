import { SCHEMA_TYPES } from '@highwater/schemas';
import type { SchemaDescription, SchemaUse } from '../../core/schemas/api.ts';
import type { Route } from '../route.ts';
import { invalidRequest } from '../wording.ts';
import { readId, withoutContext } from './parameters.ts';
import { defineRegistryRoute, type RegistryCall, renderSchema, renderVersion } from './route.ts';

/** Many versions can share one large schema, so a list of them can be far larger than the registry. */
const MAX_LISTED_BYTES = 16 * 1024 * 1024;

export const SCHEMA_ROUTES: readonly Route[] = [
  defineRegistryRoute({
    method: 'GET',
    url: '/schemas',
    operationId: 'listSchemas',
    async handle({ schemas, query }) {
      const versions = await schemas.listSchemas(
        query.subjectPrefix,
        query.visibility,
        query.flag('latestOnly'),
      );
      let sizeBytes = 0;
      const items = query.page(versions).map((version, index) => {
        const item = JSON.stringify(renderVersion(version));
        sizeBytes += Buffer.byteLength(item);
        if (sizeBytes <= MAX_LISTED_BYTES) return item;
        throw invalidRequest(
          `The list is over ${MAX_LISTED_BYTES} bytes. Read it in pages with offset and limit=${index}.`,
        );
      });
      return Buffer.from(`[${items.join(',')}]`);
    },
  }),
  defineRegistryRoute({
    method: 'GET',
    url: '/schemas/types',
    operationId: 'listSchemaTypes',
    handle: async () => SCHEMA_TYPES,
  }),
  defineRegistryRoute({
    method: 'GET',
    url: '/schemas/ids/:id',
    operationId: 'describeSchema',
    handle: async (call) => renderSchema(await describeSchema(call)),
  }),
  defineRegistryRoute({
    method: 'GET',
    url: '/schemas/ids/:id/schema',
    operationId: 'getSchemaText',
    handle: async (call) => Buffer.from((await describeSchema(call)).text),
  }),
  defineRegistryRoute({
    method: 'GET',
    url: '/schemas/ids/:id/subjects',
    operationId: 'listSchemaSubjects',
    handle: async (call) =>
      call.query.page([...new Set((await listUses(call)).map(({ subject }) => subject))]),
  }),
  defineRegistryRoute({
    method: 'GET',
    url: '/schemas/ids/:id/versions',
    operationId: 'listSchemaVersions',
    handle: async (call) =>
      call.query.page(await listUses(call)).map(({ subject, version }) => ({ subject, version })),
  }),
  defineRegistryRoute({
    method: 'GET',
    url: '/schemas/guids/:guid',
    operationId: 'describeSchemaByGuid',
    handle: async ({ schemas, params, query }) =>
      renderSchema(await schemas.describeSchema(params.guid.toLowerCase(), query.readOptions)),
  }),
  defineRegistryRoute({
    method: 'GET',
    url: '/contexts',
    operationId: 'listContexts',
    handle: async ({ query }) => query.page(['.']),
  }),
];

/** A client names a subject here only to say in which context the id is. */
function idIn({ params, query }: RegistryCall): number {
  withoutContext(query.text('subject'));
  return readId(params.id);
}

function describeSchema(call: RegistryCall): Promise<SchemaDescription> {
  return call.schemas.describeSchema(idIn(call), call.query.readOptions);
}

async function listUses(call: RegistryCall): Promise<SchemaUse[]> {
  const uses = await call.schemas.listUses(idIn(call));
  return call.query.flag('deleted') ? uses : uses.filter(({ isDeleted }) => !isDeleted);
}
