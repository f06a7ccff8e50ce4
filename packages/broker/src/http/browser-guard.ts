import { isIP } from 'node:net';
import type { BrokerConfig } from '@highwater/config';
import { HighwaterError } from '@highwater/protocol';
import type { FastifyReply, FastifyRequest } from 'fastify';
import { quote } from './wording.ts';

/** Keeps web pages of other origins out, since a browser can reach ports that the page's author cannot. */
export class BrowserGuard {
  readonly #hostNames: ReadonlySet<string>;
  readonly #origins: ReadonlySet<string>;
  /** Nearly every request repeats the last `Host`, which then need not be parsed again. */
  #lastGoodHost: string | undefined;

  constructor(config: BrokerConfig) {
    const listeners = [...config.listeners, ...config['advertised.listeners']];
    const names = ['localhost', ...listeners.map(({ host }) => host), ...config['http.allowed.hosts']];
    this.#hostNames = new Set(names.map(normalize));
    this.#origins = new Set(config['http.cors.origins']);
  }

  /** Throws if the request is refused. Returns true if the request was a CORS preflight, which has been answered. */
  check(request: FastifyRequest, reply: FastifyReply, needsLogin: boolean): boolean {
    const { host, origin } = request.headers;
    // Browsers always send a host. Some health checkers do not.
    if (!needsLogin && host !== undefined && host !== this.#lastGoodHost) this.#checkHost(host);
    if (this.#origins.size > 0) reply.header('vary', 'origin');
    if (origin === undefined || origin === `http://${host}` || origin === `https://${host}`) return false;
    if (!this.#origins.has(origin) && !this.#origins.has('*'))
      throw forbidden(
        `Pages of ${quote(origin)} may not call this broker. To allow them, add it to http.cors.origins.`,
      );

    reply.header('access-control-allow-origin', origin);
    if (request.method !== 'OPTIONS') {
      reply.header('access-control-expose-headers', 'location, retry-after');
      return false;
    }
    reply
      .code(204)
      .header('access-control-allow-methods', 'GET, POST, PUT, PATCH, DELETE')
      .header('access-control-allow-headers', request.headers['access-control-request-headers'] ?? '')
      .header('access-control-max-age', 600)
      .send();
    return true;
  }

  /**
   * Stops DNS rebinding, by which a page points its own name at this address. A listener with logins is safe
   * without this.
   */
  #checkHost(host: string): void {
    const name = normalize(host.replace(/:\d*$/, ''));
    if (isIP(name) === 0 && !this.#hostNames.has(name))
      throw forbidden(
        `This broker does not answer to the host ${quote(name)}. To allow it, add it to http.allowed.hosts.`,
      );
    this.#lastGoodHost = host;
  }
}

/** Drops the brackets of an IPv6 address, and the final dot of a name. */
function normalize(host: string): string {
  return host.toLowerCase().replace(/^\[(.*)\]$|\.$/, '$1');
}

function forbidden(message: string): HighwaterError {
  return new HighwaterError('CLUSTER_AUTHORIZATION_FAILED', message);
}
