import { messageOf } from '@highwater/protocol';

export interface Fault {
  readonly reason: string;
  /** Whether the fault will last until an operator acts, so that a retry is pointless. */
  readonly lasting: boolean;
}

/** The first pattern that matches an error's message explains the error. */
const FAULTS: readonly (readonly [pattern: RegExp, lasting: boolean, reason: string])[] = [
  [
    /sentinels are unreachable.*(NOAUTH|WRONGPASS)/,
    true,
    'the Sentinels need their own password. Add ?sentinelPassword=… to the URL, or correct it',
  ],
  [/sentinels are unreachable.*No such master/, false, 'the Sentinels know no master of that name'],
  [
    /certificate required|alert (bad certificate|unknown ca)/,
    true,
    'it wants a client certificate that it trusts. Set metadata.ssl.keystore.location, or tls-auth-clients no in Redis',
  ],
  [
    /certificate/,
    true,
    'its TLS certificate is not trusted, or is for another host. metadata.ssl.truststore.location adds a private CA',
  ],
  [/wrong version number/, true, 'it has no TLS on that port'],
  [/sentinels are unreachable/, false, 'no Sentinel answers'],
  [/^WRONGPASS|invalid password/, true, 'the user name or the password is wrong'],
  [/^NOAUTH/, true, 'it needs a password. Put it in the URL, as in redis://:password@host:6379'],
  [
    /^NOPERM|user executing the script can't/,
    true,
    'its user lacks a permission. It needs EVAL, INFO, and the keys and channels highwater:*',
  ],
  [/DB index is out of range/, true, 'it has no database with that number'],
  [/^CLUSTERED|not allowed in cluster mode/, true, 'it is a Redis Cluster. Use a single Redis, or Sentinel'],
  [
    /^EVICTS/,
    true,
    'its maxmemory-policy lets it evict any key, which would damage the metadata. Set it to noeviction',
  ],
  [/^DROPS_LEASES/, true, 'its maxmemory-policy lets it evict leases that are in use. Set it to noeviction'],
  [
    /unknown command .eval/i,
    true,
    'it does not run scripts. For a Sentinel, use redis+sentinel://host:port/masterName',
  ],
  [/^Protocol error/, true, 'what answers there is not Redis'],
  [/^READONLY/, false, 'it is a replica, not the master'],
  [/^LOADING/, false, 'it is still loading its data'],
  [/^OOM/, false, 'it is out of memory (maxmemory). Raise the limit, or delete what else it holds'],
  [/^MISCONF/, false, 'it cannot save to its disk, and so refuses writes (MISCONF). Its own log says why'],
  [/^NOREPLICAS/, false, 'it has fewer replicas than its min-replicas-to-write, and so refuses writes'],
  [/ECONNREFUSED/, false, 'nothing listens there (connection refused). Check that Redis is running'],
  [
    /ECONNRESET|EPIPE/,
    false,
    'it dropped the connection, as it does if it wants TLS (rediss://) or a client certificate (metadata.ssl.keystore.location)',
  ],
  [/ENOTFOUND|EAI_AGAIN/, false, 'its host name does not resolve'],
  [/ETIMEDOUT|^Socket timeout/, false, 'it does not answer'],
];

/** Whether the error comes from a Redis that still serves reads, and refuses only writes. */
export function refusesWrites(error: unknown): boolean {
  return /^(OOM|MISCONF|NOREPLICAS)/.test(messageOf(error));
}

/** Puts an error of Redis or of ioredis in the operator's terms. */
export function explain(error: unknown): Fault {
  // When every address of a host fails, the error has a code and no message.
  const message = messageOf(error) || `${(error as NodeJS.ErrnoException).code}`;
  const [, lasting = false, reason = message.replace(/\.$/, '')] =
    FAULTS.find(([pattern]) => pattern.test(message)) ?? [];
  return { reason, lasting };
}
