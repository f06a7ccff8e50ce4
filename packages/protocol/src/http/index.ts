// The contract of the public HTTP API: every body, query and reply, declared once as a TypeBox schema.
//
// - The broker checks requests against these schemas, and builds /openapi.json from them.
// - A schema's type has the schema's name. Other code imports only the types, so it never loads TypeBox.
// - The build turns the schemas into the plain interfaces that users see (cli/build/contract-types.ts).
//   A `description` therefore documents a field both in OpenAPI and in a user's editor.
//
// The routes are in broker/src/http/routes, and CONTRIBUTING.md says how to add one.
export * from './access.ts';
export * from './cluster.ts';
export * from './groups.ts';
export * from './members.ts';
export * from './moves.ts';
export * from './partitions.ts';
export * from './problem.ts';
export * from './queues.ts';
export * from './reads.ts';
export * from './records.ts';
export * from './topics.ts';
export * from './writes.ts';
