import { X509Certificate } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { ConnectionOptions, Credentials, TlsOptions } from '@highwater/client';
import type { Settings } from '@highwater/connect';
import { messageOf } from '@highwater/protocol';

export type Security = Pick<ConnectionOptions, 'auth' | 'tls'>;

const PROTOCOLS = ['PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL'] as const;
const MECHANISMS = ['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512'] as const;
const TRUST_KEYS = [
  'ssl.truststore.location',
  'ssl.truststore.certificates',
  'ssl.ca.location',
  'ssl.ca.pem',
];
const TO_PEM = 'Only PEM is read. Export it with: keytool -list -rfc -keystore FILE > ca.pem';

/**
 * Reads the login and TLS keys of the Java client and of librdkafka. `wantsLogin` is undefined without
 * `security.protocol`.
 */
export function securityOf(keys: Settings): Security & { wantsLogin?: boolean } {
  const auth = credentialsOf(keys);
  const tls = trustOf(keys);
  if (keys.optional('security.protocol') === undefined) {
    if (auth) keys.refuse('security.protocol', 'A login needs SASL_SSL, or SASL_PLAINTEXT for no TLS.');
    return { tls };
  }
  const protocol = keys.oneOf('security.protocol', PROTOCOLS);
  const wantsLogin = protocol.startsWith('SASL_');
  return { wantsLogin, auth: wantsLogin ? auth : undefined, tls: protocol.endsWith('SSL') && (tls ?? true) };
}

/** Reads the certificates in a PEM file. The message of an error is advice for the user. */
export function readAuthorities(path: string): string[] {
  let text: string;
  try {
    text = readFileSync(path, 'utf8');
  } catch (error) {
    throw new Error(`It cannot be read: ${messageOf(error)}`);
  }
  return authoritiesIn(text);
}

function authoritiesIn(text: string): string[] {
  const bodies = [...text.matchAll(/-----BEGIN CERTIFICATE-----([^-]+)-----END CERTIFICATE-----/g)];
  if (bodies.length === 0) throw new Error(`It holds no certificate. ${TO_PEM}`);
  try {
    // The body is decoded to bytes first, since a value that is continued over several lines has lost its line
    // breaks.
    return bodies.map(([, body = '']) => new X509Certificate(Buffer.from(body, 'base64')).toString());
  } catch {
    throw new Error('It holds a damaged certificate.');
  }
}

function credentialsOf(keys: Settings): Credentials | undefined {
  // Over HTTP the mechanism makes no difference, so long as it is one with a password.
  for (const key of ['sasl.mechanism', 'sasl.mechanisms']) keys.oneOf(key, MECHANISMS, 'PLAIN');
  const has = (key: string): boolean => keys.optional(key) !== undefined;
  const [hasJaas, hasName, hasPassword] = ['sasl.jaas.config', 'sasl.username', 'sasl.password'].map(has);
  if (!hasName && !hasPassword) return hasJaas ? parseJaas(keys) : undefined;
  if (hasJaas) keys.refuse('sasl.jaas.config', 'Give it, or sasl.username and sasl.password, but not both.');
  if (!hasName) keys.refuse('sasl.username', 'sasl.password needs it.');
  // A properties file has no quoting and no trailing comments, and a failed login would not say what was wrong.
  const username = keys.optional('sasl.username') ?? '';
  if (/^["']|\s#/.test(username))
    keys.refuse('sasl.username', 'Write it with no quotes and no trailing comment.');
  return { username, password: keys.secret('sasl.password') };
}

function parseJaas(keys: Settings): Credentials {
  const options = new Map<string, string>();
  const pairs = /(\w+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)'|([^\s;"']+))/g;
  for (const [, name = '', double, single, bare] of keys.secret('sasl.jaas.config').matchAll(pairs))
    options.set(name.toLowerCase(), (double ?? single)?.replace(/\\(.)/g, '$1') ?? bare ?? '');
  const [username = '', password = ''] = [options.get('username'), options.get('password')];
  if (!username || !password)
    keys.refuse('sasl.jaas.config', 'Write it as: ScramLoginModule required username="…" password="…";');
  return { username, password };
}

function trustOf(keys: Settings): TlsOptions | undefined {
  // These keys are accepted and ignored: a PEM file has no password, and its type shows in its content.
  for (const key of ['ssl.truststore.type', 'ssl.truststore.password']) keys.optional(key);
  const ca = TRUST_KEYS.flatMap((key) => {
    const text = keys.optional(key);
    if (text === undefined) return [];
    try {
      return key.endsWith('.location') ? readAuthorities(keys.path(key)) : authoritiesIn(text);
    } catch (error) {
      keys.refuse(key, messageOf(error));
      return [];
    }
  });
  const check = keys.oneOf('ssl.endpoint.identification.algorithm', ['https', 'none'], 'https');
  if (ca.length === 0 && check === 'https') return undefined;
  return { ...(ca.length > 0 && { ca }), verifyHostName: check === 'https' };
}
