export interface RedisEndpoint {
  readonly host: string;
  readonly port: number;
}

interface RedisLogin {
  readonly username: string | undefined;
  readonly password: string | undefined;
  readonly db: number;
  readonly tls: boolean;
  /** The URL without credentials. */
  readonly description: string;
}

export type RedisLocation = RedisLogin &
  (
    | { readonly kind: 'redis'; readonly server: RedisEndpoint }
    | {
        readonly kind: 'sentinel';
        readonly sentinels: readonly RedisEndpoint[];
        readonly masterName: string;
        readonly sentinelPassword: string | undefined;
      }
  );

export type StoreLocation = RedisLocation | { readonly kind: 'file'; readonly directory: string };

export const STORE_URL_FORMS =
  'redis://host:port, redis+sentinel://host:port,host:port/masterName, either with rediss for TLS, or file:DIR';

// `URL` takes neither a list of hosts nor a password with a bare "/" or "#".
const REDIS_URL = /^(rediss?):\/\/(?:(.*)@)?([^/@?]+)(?:\/(\d{0,5}))?$/i;
const SENTINEL_URL =
  /^(rediss?\+sentinel):\/\/(?:(.*)@)?([^/@?]+)\/([\w.-]+)(?:\/(\d{0,5}))?(?:\?sentinelPassword=([^@]+))?$/i;

/** Parses `metadata.url`. Returns undefined if the text has none of the `STORE_URL_FORMS`. */
export function parseStoreUrl(url: string): StoreLocation | undefined {
  try {
    return parseFileUrl(url) ?? parseRedisUrl(url) ?? parseSentinelUrl(url);
  } catch (error) {
    if (error instanceof URIError) return undefined;
    throw error;
  }
}

/** Masks the credentials in text that may hold a URL, even a broken one, so that the text can go in a message. */
export function hideCredentials(text: string): string {
  const withoutQuery = text.replace(/([?&]\w{0,20}password=).*/is, '$1***');
  return withoutQuery.replace(/^([^:@]*:\/\/)?.*@/s, '$1***@');
}

function parseFileUrl(url: string): StoreLocation | undefined {
  if (/^file:\/\/\//i.test(url)) {
    // This is a full URL, in which a Windows drive follows the third slash.
    return { kind: 'file', directory: decodeURIComponent(url.slice(7)).replace(/^\/(?=[a-z]:)/i, '') };
  }
  // In `file://data`, "data" is a host, which is never what was meant.
  const directory = /^file:(?!\/\/)(.+)$/i.exec(url)?.[1];
  return directory === undefined ? undefined : { kind: 'file', directory };
}

function parseRedisUrl(url: string): RedisLocation | undefined {
  const [, scheme = '', userInfo, address = '', db] = REDIS_URL.exec(url) ?? [];
  const server = parseEndpoint(address, 6379);
  if (!server) return undefined;
  const login = parseLogin(userInfo, db, `${scheme.toLowerCase()}://${address}`);
  return { kind: 'redis', server, ...login };
}

function parseSentinelUrl(url: string): RedisLocation | undefined {
  const [, scheme = '', userInfo, addresses = '', masterName = '', db, sentinelPassword] =
    SENTINEL_URL.exec(url) ?? [];
  const sentinels = addresses.split(',').map((address) => parseEndpoint(address.trim(), 26379));
  if (!sentinels.every((sentinel) => sentinel !== undefined)) return undefined;
  return {
    kind: 'sentinel',
    sentinels,
    masterName,
    sentinelPassword: decode(sentinelPassword),
    ...parseLogin(userInfo, db, `${scheme.toLowerCase()}://${addresses}/${masterName}`),
  };
}

function parseEndpoint(address: string, defaultPort: number): RedisEndpoint | undefined {
  const [, ipv6, name, digits] = /^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::(\d+))?$/i.exec(address) ?? [];
  const host = ipv6 ?? name;
  const port = digits === undefined ? defaultPort : Number(digits);
  return host !== undefined && port >= 1 && port <= 65535 ? { host, port } : undefined;
}

function parseLogin(userInfo: string | undefined, db: string | undefined, address: string): RedisLogin {
  // As with redis-cli, a single word before the "@" is the password.
  const [, username, password] = /^(?:([^:]*):)?(.*)$/.exec(userInfo ?? '') ?? [];
  return {
    username: decode(username),
    password: decode(password),
    db: Number(db ?? 0),
    tls: address.startsWith('rediss'),
    description: db ? `${address}/${db}` : address,
  };
}

function decode(text: string | undefined): string | undefined {
  return text ? decodeURIComponent(text) : undefined;
}
