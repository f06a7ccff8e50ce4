import type { Server } from 'node:http';
import type { Server as HttpsServer } from 'node:https';
import Fastify, { type FastifyHttpOptions, type FastifyHttpsOptions, type FastifyInstance } from 'fastify';

type Compilers = NonNullable<FastifyHttpOptions<Server>['schemaController']>['compilersFactory'];

// Routes check their own input. These stubs keep Fastify from loading Ajv and its serializer compiler, which the
// bundle leaves out.
const compilersFactory = {
  buildValidator: () => () => () => true,
  buildSerializer: () => () => JSON.stringify,
} as unknown as Compilers;

/** Creates a Fastify server that neither validates nor serializes by schemas. */
export function bareFastify(
  options: FastifyHttpOptions<Server> | FastifyHttpsOptions<HttpsServer> = {},
): FastifyInstance {
  return Fastify({ ...(options as FastifyHttpOptions<Server>), schemaController: { compilersFactory } });
}
