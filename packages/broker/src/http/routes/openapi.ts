import { bareFastify } from '@highwater/rpc';
import * as Type from 'typebox';
import { JSON_REPLY_TYPE } from '../media-type.ts';
import { defineRoute, type Route } from '../route.ts';

/** Describes the given routes and itself, when it is first asked. */
export function openApiRoute(routes: readonly Route[]): Route {
  // All replies share these bytes, however slowly they are taken.
  let document: Promise<Buffer> | undefined;
  const route: Route = defineRoute({
    method: 'GET',
    url: '/openapi.json',
    schema: {
      operationId: 'getOpenApi',
      summary: 'This document',
      response: { 200: Type.Object({}, { description: 'An OpenAPI 3.1 document.' }) },
    },
    async handle({ reply }) {
      document ??= describe([...routes, route]);
      return reply.type(JSON_REPLY_TYPE).send(await document);
    },
  });
  return route;
}

/** The plugin must see routes being added, so it gets an app of its own, which never serves. */
async function describe(routes: readonly Route[]): Promise<Buffer> {
  const { default: swagger } = await import('@fastify/swagger');
  const app = bareFastify();
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Highwater HTTP API', version: '1' },
      components: { securitySchemes: { login: { type: 'http', scheme: 'basic' } } },
      // Whether it is needed depends on the listener.
      security: [{}, { login: [] }],
    },
  });
  for (const { method, url, schema } of routes) app.route({ method, url, schema, handler: () => {} });
  await app.ready();
  return Buffer.from(JSON.stringify(app.swagger()));
}
