import { bareFastify } from '@highwater/rpc';
import * as Type from 'typebox';
import { JSON_REPLY_TYPE } from '../media-type.ts';
import { defineRoute, type Route } from '../route.ts';

/** The route for /openapi.json. The document describes the given routes and this one, and is built on the first request. */
export function openApiRoute(routes: readonly Route[]): Route {
  // All replies share these bytes, so slow clients cost no extra memory.
  let document: Promise<Buffer> | undefined;
  const route: Route = defineRoute({
    method: 'GET',
    url: '/openapi.json',
    operationId: 'getOpenApi',
    summary: 'This document',
    response: { 200: Type.Object({}, { description: 'An OpenAPI 3.1 document.' }) },
    async handle({ reply }) {
      document ??= describe([...routes, route]);
      const bytes = await document;
      reply.type(JSON_REPLY_TYPE);
      return bytes;
    },
  });
  return route;
}

/** The swagger plugin must see routes being added, so it gets a Fastify app of its own, which never serves. */
async function describe(routes: readonly Route[]): Promise<Buffer> {
  const { default: swagger } = await import('@fastify/swagger');
  const app = bareFastify();
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'Highwater HTTP API', version: '1' },
      components: { securitySchemes: { login: { type: 'http', scheme: 'basic' } } },
      // Whether a login is needed depends on the listener.
      security: [{}, { login: [] }],
    },
  });
  for (const { method, url, schema } of routes) app.route({ method, url, schema, handler: () => {} });
  await app.ready();
  return Buffer.from(JSON.stringify(app.swagger()));
}
