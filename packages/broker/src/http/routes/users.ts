import { HighwaterError, SCRAM_MECHANISMS } from '@highwater/protocol';
import * as Type from 'typebox';
import { withJsonBody } from '../json/body.ts';
import type { JsonReader } from '../json/reader.ts';
import { schemaReader } from '../json/schema-reader.ts';
import { MAX_ADMIN_BODY_BYTES } from '../limits.ts';
import { defineRoute } from '../route.ts';

const UserParams = Type.Object({ user: Type.String() });
const PasswordBody = Type.Object({ password: Type.String() });

const Identity = Type.Object(
  {
    principal: Type.String({ description: '`User:ANONYMOUS` on a listener with no login.' }),
    loggedIn: Type.Boolean(),
    enforcesAcls: Type.Boolean({ description: 'False on a broker that has no listener with a login.' }),
  },
  { description: 'The caller.' },
);

const UserList = Type.Object(
  {
    users: Type.Array(
      Type.Object({
        name: Type.String(),
        credentials: Type.Array(
          Type.Object({ mechanism: Type.Enum([...SCRAM_MECHANISMS]), iterations: Type.Integer() }),
        ),
      }),
    ),
  },
  { description: 'The users, but for the one that admin.password makes.' },
);

const readBody = schemaReader(PasswordBody);

export const whoAmI = defineRoute({
  method: 'GET',
  url: '/v1/whoami',
  schema: { operationId: 'whoAmI', summary: 'Say who the caller is', response: { 200: Identity } },
  handle: (_call, { caller, enforcesAcls }): Type.Static<typeof Identity> => ({
    principal: caller.principal,
    loggedIn: caller.isLoggedIn,
    enforcesAcls,
  }),
});

export const listUsers = defineRoute({
  method: 'GET',
  url: '/v1/users',
  schema: { operationId: 'listUsers', summary: 'List the users', response: { 200: UserList } },
  handle: (_call, { access }): Type.Static<typeof UserList> => ({ users: access.listUsers() }),
});

export const setPassword = defineRoute({
  method: 'PUT',
  url: '/v1/users/:user',
  schema: {
    operationId: 'setPassword',
    summary: 'Create a user, or change its password',
    params: UserParams,
    body: PasswordBody,
    response: { 204: Type.Null({ description: 'It can log in.' }) },
  },
  async handle({ params, reply }, { access, uploads }) {
    await withJsonBody(reply, uploads, MAX_ADMIN_BODY_BYTES, (json) =>
      access.setPassword(params.user, readPassword(json)),
    );
    return reply.code(204).send();
  },
});

export const deleteUser = defineRoute({
  method: 'DELETE',
  url: '/v1/users/:user',
  schema: {
    operationId: 'deleteUser',
    summary: 'Delete a user, and end its sessions. Its ACLs stay',
    params: UserParams,
    response: { 204: Type.Null({ description: 'It is deleted.' }) },
  },
  async handle({ params, reply }, { access }) {
    await access.deleteUser(params.user);
    return reply.code(204).send();
  },
});

/** The usual refusals quote the body. */
function readPassword(json: JsonReader): string {
  try {
    return readBody(json).password;
  } catch (error) {
    if (!(error instanceof HighwaterError)) throw error;
    throw new HighwaterError('INVALID_REQUEST', 'The body must be JSON of the form {"password":"…"}.');
  }
}
