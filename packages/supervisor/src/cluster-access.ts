import { readFileSync } from 'node:fs';
import type { ConnectionOptions, Credentials } from '@highwater/client';

/** The name of each local broker's one listener, whatever its protocol. */
export const LISTENER_NAME = 'PLAINTEXT';

/** Works out from the services' settings how a client connects to a local cluster: with TLS or not, and as whom. */
export class ClusterAccess {
  readonly #overrides: readonly string[];
  readonly #env: NodeJS.ProcessEnv;

  constructor(overrides: readonly string[], env: NodeJS.ProcessEnv) {
    this.#overrides = overrides;
    this.#env = env;
  }

  get hasTls(): boolean {
    return this.#protocol.endsWith('SSL');
  }

  get hasSasl(): boolean {
    return this.#protocol.startsWith('SASL_');
  }

  get scheme(): 'http' | 'https' {
    return this.hasTls ? 'https' : 'http';
  }

  get caFile(): string | undefined {
    return this.hasTls ? this.#setting('ssl.truststore.location') : undefined;
  }

  /** The super user's credentials, if the brokers require a login and have a super user. */
  get admin(): Credentials | undefined {
    const password = this.#setting('admin.password');
    return this.hasSasl && password
      ? { username: this.#setting('admin.username') ?? 'admin', password }
      : undefined;
  }

  /** Call this only after the brokers have started, since it relies on their check of the certificate files. */
  connectionTo(bootstrap: string): ConnectionOptions {
    const { admin, caFile } = this;
    const connection = { bootstrap, ...(admin && { auth: admin }) };
    if (!this.hasTls) return connection;
    // The brokers' own certificate is trusted directly, whichever hosts it names and whoever signed it.
    const own = this.#setting('ssl.keystore.location') ?? this.#setting('ssl.certificate.location');
    const ca = [own, caFile].flatMap((path) => (path ? certificatesIn(path) : []));
    return { ...connection, tls: { ca, verifyHostName: false } };
  }

  get #protocol(): string {
    const pairs = this.#setting('listener.security.protocol.map')
      ?.toUpperCase()
      .replace(/\s/g, '')
      .split(',');
    return pairs?.findLast((pair) => pair.startsWith(`${LISTENER_NAME}:`))?.split(':')[1] ?? LISTENER_NAME;
  }

  #setting(key: string): string | undefined {
    const override = this.#overrides.findLast((text) => text.split('=')[0]?.trim().toLowerCase() === key);
    const variable = `HIGHWATER_${key.toUpperCase().replaceAll('.', '_')}`;
    return (override?.slice(override.indexOf('=') + 1) ?? this.#env[variable])?.trim() || undefined;
  }
}

/** Returns a PEM file's certificates, without the private key that the file may also hold. */
function certificatesIn(path: string): string[] {
  return readFileSync(path, 'utf8').match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
}
