import type { Registration, VersionDescription } from '../../core/schemas/api.ts';
import type { Route } from '../route.ts';
import { invalidRequest } from '../wording.ts';
import { readRegistration } from './bodies.ts';
import { readSubject, readVersion } from './parameters.ts';
import { defineRegistryRoute, type RegistryCall, renderVersion } from './route.ts';

export const SUBJECT_ROUTES: readonly Route[] = [
  defineRegistryRoute({
    method: 'GET',
    url: '/subjects',
    operationId: 'listSubjects',
    handle: async ({ schemas, query }) =>
      query.page(await schemas.listSubjects(query.subjectPrefix, query.visibility)),
  }),
  defineRegistryRoute({
    method: 'POST',
    url: '/subjects/:subject',
    operationId: 'lookUpSchema',
    readBody: readRegistration,
    handle: async (call) =>
      renderVersion(
        await call.schemas.lookUp(readSubject(call.params.subject), offeredIn(call), call.query.readOptions),
      ),
  }),
  defineRegistryRoute({
    method: 'DELETE',
    url: '/subjects/:subject',
    operationId: 'deleteSubject',
    isChange: true,
    handle: ({ schemas, params, query }) =>
      schemas.deleteSubject(readSubject(params.subject), query.flag('permanent')),
  }),
  defineRegistryRoute({
    method: 'GET',
    url: '/subjects/:subject/metadata',
    operationId: 'findVersionByMetadata',
    async handle({ schemas, params, query }) {
      const [keys, values] = [query.all('key'), query.all('value')];
      if (keys.length !== values.length) throw invalidRequest('Give one "value" for each "key".');
      const properties = new Map(keys.map((key, index) => [key, values[index] as string]));
      return renderVersion(
        await schemas.findByMetadata(readSubject(params.subject), properties, query.readOptions),
      );
    },
  }),
  defineRegistryRoute({
    method: 'GET',
    url: '/subjects/:subject/versions',
    operationId: 'listVersions',
    handle: async ({ schemas, params, query }) =>
      query.page(await schemas.listVersions(readSubject(params.subject), query.visibility)),
  }),
  defineRegistryRoute({
    method: 'POST',
    url: '/subjects/:subject/versions',
    operationId: 'registerSchema',
    readBody: readRegistration,
    isChange: true,
    async handle(call) {
      const { id, version, guid } = await call.schemas.register(
        readSubject(call.params.subject),
        offeredIn(call),
      );
      // Older clients expect the id alone, and newer ones say that they take more.
      return call.reply.request.headers['confluent-accept-unknown-properties']
        ? { id, version, guid }
        : { id };
    },
  }),
  defineRegistryRoute({
    method: 'GET',
    url: '/subjects/:subject/versions/:version',
    operationId: 'describeVersion',
    handle: async (call) => renderVersion(await describeVersion(call)),
  }),
  defineRegistryRoute({
    method: 'GET',
    url: '/subjects/:subject/versions/:version/schema',
    operationId: 'getVersionText',
    handle: async (call) => Buffer.from((await describeVersion(call)).text),
  }),
  defineRegistryRoute({
    method: 'GET',
    url: '/subjects/:subject/versions/:version/referencedby',
    operationId: 'listReferrers',
    async handle({ schemas, params, query }) {
      const referrers = await schemas.listReferrers(readSubject(params.subject), readVersion(params.version));
      return query.page([...new Set(referrers.map(({ id }) => id))]);
    },
  }),
  defineRegistryRoute({
    method: 'DELETE',
    url: '/subjects/:subject/versions/:version',
    operationId: 'deleteVersion',
    isChange: true,
    handle: ({ schemas, params, query }) =>
      schemas.deleteVersion(
        readSubject(params.subject),
        readVersion(params.version),
        query.flag('permanent'),
      ),
  }),
  compatibilityRoute('/compatibility/subjects/:subject/versions', 'testCompatibility'),
  compatibilityRoute('/compatibility/subjects/:subject/versions/:version', 'testVersionCompatibility'),
];

function compatibilityRoute(url: string, operationId: string): Route {
  return defineRegistryRoute({
    method: 'POST',
    url,
    operationId,
    readBody: readRegistration,
    async handle(call) {
      const { schemas, params, query } = call;
      const version = params.version === undefined ? undefined : readVersion(params.version);
      const reasons = await schemas.whyIncompatible(readSubject(params.subject), offeredIn(call), version);
      return { is_compatible: reasons.length === 0, messages: query.flag('verbose') ? reasons : undefined };
    },
  });
}

function offeredIn({ body, query }: RegistryCall<Registration>): Registration {
  return { ...body, normalize: query.flag('normalize') };
}

function describeVersion({ schemas, params, query }: RegistryCall): Promise<VersionDescription> {
  return schemas.describeVersion(readSubject(params.subject), readVersion(params.version), query.readOptions);
}
