import { startCluster } from '@highwater/testing';
import { basic } from './login.ts';

export const ADMIN_PASSWORD = 'root of all';

export const passwordOf = (user: string) => (user === 'admin' ? ADMIN_PASSWORD : `${user}'s secret`);

/** Reads `read topic orders` or `alter cluster`. */
export function aclFor(user: string, right: string, more = {}) {
  const [operation, resourceType, resourceName] = right.split(' ');
  return { principal: `User:${user}`, operation, resourceType, resourceName, ...more };
}

/** Sends one request as that user, or with no login. */
export async function askAs(user: string | undefined, url: string, request: string, body?: unknown) {
  const [method, path] = request.split(' ');
  const response = await fetch(url + path, {
    method,
    headers: {
      ...(user && { authorization: basic(user, passwordOf(user)) }),
      ...(body !== undefined && { 'content-type': 'application/json' }),
    },
    body: body === undefined ? undefined : JSON.stringify(body),
  });
  const isStream = response.headers.get('content-type') === 'text/event-stream';
  const text = isStream ? ((await response.body.cancel()) ?? '') : await response.text();
  const json = response.headers.get('content-type')?.includes('json') ? JSON.parse(text) : undefined;
  return { status: response.status, headers: response.headers, text, json };
}

/** A cluster whose listeners need a login. */
export async function startSecured(options = {}) {
  const cluster = await startCluster({
    ...options,
    auth: { username: 'admin', password: ADMIN_PASSWORD },
  });
  async function asAdmin(request: string, body?: unknown) {
    const { status, text, json } = await askAs('admin', cluster.url, request, body);
    if (status >= 300) throw new Error(`${request}: ${status} ${text}`);
    return json;
  }
  const grant = (user: string, ...rights: string[]) =>
    asAdmin('POST /v1/acls', { acls: rights.map((right) => aclFor(user, right)) });
  async function addUser(user: string, ...rights: string[]) {
    await asAdmin(`PUT /v1/users/${encodeURIComponent(user)}`, { password: passwordOf(user) });
    if (rights.length > 0) await grant(user, ...rights);
  }
  return { cluster, asAdmin, addUser, grant };
}
