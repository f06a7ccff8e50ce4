import type { X509Certificate } from 'node:crypto';
import {
  checkServerIdentity,
  createSecureContext,
  type SecureContext,
  type SecureContextOptions,
} from 'node:tls';
import type { Logger } from '@highwater/runtime';
import type { ServiceConfig } from '../settings/index.ts';
import { certificatesIn, type PemFile, parseIdentity, wrongFile } from './pem.ts';
import { Renewable } from './renewable.ts';

const DAY_MS = 24 * 60 * 60 * 1000;
const EXPIRY_WARNING_MS = 14 * DAY_MS;

export interface ServerCertificate {
  /** The complete options for a server's `setSecureContext`, which resets any option that is left out. */
  readonly options: SecureContextOptions;
  readonly leaf: X509Certificate;
}

type FileKey = Extract<keyof ServiceConfig, `${string}.location`>;

/** Loads the service's own certificate. If `host` is given, a certificate that does not cover it is refused. */
export function serverCertificate(
  config: ServiceConfig,
  logger: Logger,
  host?: string,
): Renewable<ServerCertificate> {
  const versions = config['ssl.enabled.protocols'].toSorted();
  let nextWarningMs = 0;
  return new Renewable<ServerCertificate>({
    places: placesOf(config, 'ssl.keystore.location', 'ssl.certificate.location', 'ssl.key.location'),
    intervalMs: config['ssl.reload.interval.ms'],
    logger,
    parse(files) {
      const [chainFile, keyFile = chainFile] = files as [PemFile, PemFile?];
      const { leaf, ...identity } = parseIdentity(chainFile, keyFile, config['ssl.key.password']);
      if (host !== undefined && !isFor(leaf, host)) {
        throw wrongFile(
          chainFile,
          `has a certificate for ${leaf.subjectAltName ?? leaf.subject}, but other services call this one at ${host}. Add that to the certificate, or set internal.advertised.host to a name that it has.`,
        );
      }
      return { leaf, options: { ...identity, minVersion: versions[0], maxVersion: versions.at(-1) } };
    },
    review({ leaf }) {
      const expiry = new Date(leaf.validTo);
      const leftMs = expiry.getTime() - Date.now();
      // A short-lived certificate gets its warning in the last quarter of its life, and not as soon as it is
      // issued.
      const lifeMs = expiry.getTime() - Date.parse(leaf.validFrom);
      if (leftMs > Math.min(EXPIRY_WARNING_MS, lifeMs / 4) || Date.now() < nextWarningMs) return;
      nextWarningMs = Date.now() + (leftMs > 0 ? Math.min(DAY_MS, leftMs) : DAY_MS);
      const message = leftMs > 0 ? 'the TLS certificate expires soon' : 'the TLS certificate has expired';
      logger.warn({ expiry: expiry.toISOString() }, message);
    },
  });
}

/** Loads the TLS context for outgoing connections: the certificates to trust and, for Redis, a client certificate. */
export function clientContext(
  config: ServiceConfig,
  logger: Logger,
  trustKey: FileKey,
  identityKey?: FileKey,
): Renewable<SecureContext> {
  return new Renewable({
    places: placesOf(config, trustKey, ...(identityKey ? [identityKey] : [])),
    intervalMs: config['ssl.reload.interval.ms'],
    logger,
    parse(files) {
      const [trusted, own] = [trustKey, identityKey].map((key) => files.find((file) => file.key === key));
      const identity = own && parseIdentity(own, own, config['ssl.key.password']);
      return createSecureContext({
        minVersion: 'TLSv1.2',
        key: identity?.key,
        cert: identity?.cert,
        // As in Java, any certificate in a truststore is trusted, and not only a root.
        ...(trusted && { ca: certificatesIn(trusted).map(String), allowPartialTrustChain: true }),
      });
    },
  });
}

/** Returns a function that gives the current TLS context for a new connection to Redis. Throws `StartupError`. */
export function storeTls(config: ServiceConfig, logger: Logger): () => SecureContext {
  const context = clientContext(
    config,
    logger,
    'metadata.ssl.truststore.location',
    'metadata.ssl.keystore.location',
  );
  return () => context.current;
}

/** Whether the certificate covers the host, by the rule that a TLS client applies. */
export function isFor(certificate: X509Certificate, host: string): boolean {
  return checkServerIdentity(host, certificate.toLegacyObject()) === undefined;
}

function placesOf(config: ServiceConfig, ...keys: FileKey[]): { key: string; path: string }[] {
  return keys.flatMap((key) => (config[key] ? [{ key, path: config[key] }] : []));
}
