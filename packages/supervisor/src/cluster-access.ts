import { readFileSync } from 'node:fs';
import type { ConnectionOptions, Credentials } from '@highwater/client';

/** The name of each local broker's one listener, whatever its protocol. */
export const LISTENER_NAME = 'PLAINTEXT';

/** Works out from the services' settings how a client connects to a local cluster: with TLS or not, and as whom. */
export class ClusterAccess {
  readonly scheme: 'http' | 'https';
  readonly hasSasl: boolean;
  readonly caFile: string | undefined;
  /** The super user's credentials, if the brokers require a login and have a super user. */
  readonly admin: Credentials | undefined;
  readonly #certificateFile: string | undefined;

  constructor(overrides: readonly string[], env: NodeJS.ProcessEnv) {
    function setting(key: string): string | undefined {
      const override = overrides.findLast((text) => text.split('=')[0]?.trim().toLowerCase() === key);
      const variable = `HIGHWATER_${key.toUpperCase().replaceAll('.', '_')}`;
      return (override?.slice(override.indexOf('=') + 1) ?? env[variable])?.trim() || undefined;
    }
    const pairs = setting('listener.security.protocol.map')?.toUpperCase().replace(/\s/g, '').split(',');
    const protocol = pairs?.findLast((pair) => pair.startsWith(`${LISTENER_NAME}:`))?.split(':')[1] ?? '';
    const [username, password] = [setting('admin.username') ?? 'admin', setting('admin.password')];
    this.scheme = protocol.endsWith('SSL') ? 'https' : 'http';
    this.hasSasl = protocol.startsWith('SASL_');
    this.caFile = this.scheme === 'https' ? setting('ssl.truststore.location') : undefined;
    this.admin = this.hasSasl && password ? { username, password } : undefined;
    this.#certificateFile = setting('ssl.keystore.location') ?? setting('ssl.certificate.location');
  }

  /** Call this only after the brokers have started, since it relies on their check of the certificate files. */
  connectionTo(bootstrap: string): ConnectionOptions {
    const connection = { bootstrap, ...(this.admin && { auth: { ...this.admin } }) };
    if (this.scheme === 'http') return connection;
    // The brokers' own certificate is trusted directly, whichever hosts it names and whoever signed it.
    const ca = [this.#certificateFile, this.caFile].flatMap((path) => (path ? certificatesIn(path) : []));
    return { ...connection, tls: { ca, verifyHostName: false } };
  }
}

/** Returns a PEM file's certificates, without the private key that the file may also hold. */
function certificatesIn(path: string): string[] {
  return readFileSync(path, 'utf8').match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g) ?? [];
}
