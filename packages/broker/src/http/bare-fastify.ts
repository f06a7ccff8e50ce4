import type { Server } from 'node:http';
import Fastify, { type FastifyHttpOptions, type FastifyInstance } from 'fastify';

type Compilers = NonNullable<FastifyHttpOptions<Server>['schemaController']>['compilersFactory'];

// Routes check their own input, and these keep Fastify from loading Ajv and its serializer compiler.
const compilersFactory = {
  buildValidator: () => () => () => true,
  buildSerializer: () => () => JSON.stringify,
} as unknown as Compilers;

export function bareFastify(options: FastifyHttpOptions<Server> = {}): FastifyInstance {
  return Fastify({ ...options, schemaController: { compilersFactory } });
}
