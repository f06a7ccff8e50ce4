import { Cell } from '../state/cell.ts';
import { ApiError, badInput, errorOf } from './error.ts';

const READ_TIMEOUT_MS = 10_000;
const CHANGE_TIMEOUT_MS = 120_000;

export interface Session {
  readonly principal: string;
  /** The header is held in memory only, so a login ends with the page. It is absent on a listener with no login. */
  readonly authorization?: string | undefined;
}

/** The current session. When there is none, `notice` may say why. */
export const login = new Cell<{ session?: Session; notice?: string }>({});

export interface Call {
  readonly method?: 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  readonly query?: Readonly<Record<string, string | number>>;
  /** An object is turned into JSON, and a string is JSON already. */
  readonly body?: object | string;
  readonly signal?: AbortSignal | undefined;
  /** This header replaces the session's. */
  readonly authorization?: string | undefined;
}

/** Builds a path of the API. It is relative to the page, so that a proxy may put both under a prefix. */
export function path(...parts: (string | number)[]): string {
  if (parts.includes('.') || parts.includes('..'))
    throw badInput('A browser cannot put the names "." and ".." in a path. Use the command-line tools.');
  return `v1/${parts.map(encodeURIComponent).join('/')}`;
}

/** Sends a request with no time limit, and resolves once a successful reply's headers are in. */
export async function open(url: string, call: Call): Promise<Response> {
  const { session } = login.value;
  const { method = 'GET', body, signal, authorization = session?.authorization } = call;
  const query = new URLSearchParams(call.query as Record<string, string>);
  const response = await fetch(query.size > 0 ? `${url}?${query}` : url, {
    method,
    body: typeof body === 'object' ? JSON.stringify(body) : body,
    signal,
    headers: { ...(authorization && { authorization }), ...(body && { 'content-type': 'application/json' }) },
    // If credentials were included, a 401 would open the browser's own login dialog, which keeps the password.
    credentials: 'omit',
    cache: 'no-store',
  });
  if (response.ok) return response;
  // The session ends here, because polling on with a password that was changed would lock its user out.
  if (response.status === 401 && session && session === login.value.session)
    login.set({ notice: 'The broker no longer accepts your login. Sign in again.' });
  // A proxy's error page is not JSON.
  const problem = await response.json().catch(() => ({}));
  throw errorOf({ ...problem, status: response.status });
}

export async function request<Reply>(url: string, call: Call = {}): Promise<Reply> {
  const timeout = AbortSignal.timeout(call.method ? CHANGE_TIMEOUT_MS : READ_TIMEOUT_MS);
  const signal = call.signal ? AbortSignal.any([call.signal, timeout]) : timeout;
  try {
    const response = await open(url, { ...call, signal });
    return response.status === 204 ? (undefined as Reply) : await response.json();
  } catch (error) {
    if (error instanceof ApiError) throw error;
    const cause = timeout.aborted ? 'The broker did not answer in time.' : 'The broker cannot be reached.';
    throw new ApiError(0, '', call.method ? `${cause} The change may or may not have been made.` : cause);
  }
}
