import { HighwaterError } from '@highwater/protocol';
import { CallerDescription, PasswordBody, UserList } from '@highwater/protocol/http';
import type { JsonReader } from '../json/reader.ts';
import { schemaReader } from '../json/schema-reader.ts';
import { MAX_ADMIN_BODY_BYTES } from '../limits.ts';
import { defineRoute, noContent, type Route } from '../route.ts';
import { invalidRequest } from '../wording.ts';
import { UserParams } from './params.ts';

const readPasswordBody = schemaReader(PasswordBody);

export const USER_ROUTES: readonly Route[] = [
  defineRoute({
    method: 'GET',
    url: '/v1/whoami',
    operationId: 'whoAmI',
    summary: 'Say who the caller is',
    response: { 200: CallerDescription },
    handle: (_call, { caller, enforcesAcls }) => ({
      principal: caller.principal,
      loggedIn: caller.isLoggedIn,
      enforcesAcls,
    }),
  }),

  defineRoute({
    method: 'GET',
    url: '/v1/users',
    operationId: 'listUsers',
    summary: 'List the users',
    response: { 200: UserList },
    handle: (_call, { access }) => ({ users: access.listUsers() }),
  }),

  defineRoute({
    method: 'PUT',
    url: '/v1/users/:user',
    operationId: 'setPassword',
    summary: 'Create a user, or change its password',
    params: UserParams,
    body: { schema: PasswordBody, maxBytes: MAX_ADMIN_BODY_BYTES, read: readPassword },
    response: noContent('The user can log in.'),
    handle: ({ params, body: password }, { access }) => access.setPassword(params.user, password),
  }),

  defineRoute({
    method: 'DELETE',
    url: '/v1/users/:user',
    operationId: 'deleteUser',
    summary: 'Delete a user, and end its sessions. Its ACLs stay',
    params: UserParams,
    response: noContent('The user is deleted.'),
    handle: ({ params }, { access }) => access.deleteUser(params.user),
  }),
];

/** The schema reader's refusals quote the body, which would show the password, so a fixed text replaces them. */
function readPassword(json: JsonReader): string {
  try {
    return readPasswordBody(json).password;
  } catch (error) {
    if (!(error instanceof HighwaterError)) throw error;
    throw invalidRequest('The body must be JSON of the form {"password":"…"}.');
  }
}
