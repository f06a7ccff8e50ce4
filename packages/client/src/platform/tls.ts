import { X509Certificate } from 'node:crypto';
import { checkServerIdentity, createSecureContext, type PeerCertificate, type TLSSocket } from 'node:tls';
import { buildConnector } from 'undici';
import { invalidConfig } from '../checks.ts';
import type { TlsOptions } from '../connection-options.ts';
import { checkOptionNames } from '../option-names.ts';
import { ConnectFailure } from './platform.ts';

const CONNECT_TIMEOUT_MS = 3_000;

/** Opens connections for undici, and fails only with a `ConnectFailure`. */
export function connectorOf(tls: boolean | TlsOptions = false): buildConnector.connector {
  const connect = buildConnector({ timeout: CONNECT_TIMEOUT_MS, allowH2: false, ...tlsSettingsOf(tls) });
  return (target, callback) => {
    // undici returns the socket, although its types leave that out.
    const socket = connect(target, (...outcome) => {
      if (outcome[0] === null) callback(...outcome);
      else callback(failureOf(outcome[0], socket), null);
    }) as unknown as TLSSocket | undefined;
  };
}

function tlsSettingsOf(tls: boolean | TlsOptions): object {
  // These defaults are stated, so that neither NODE_TLS_REJECT_UNAUTHORIZED nor a flag of Node's can loosen them.
  const strict = { rejectUnauthorized: true, minVersion: 'TLSv1.2' } as const;
  if (typeof tls === 'boolean') return strict;
  if (typeof tls !== 'object' || tls === null || tls instanceof Uint8Array)
    throw invalidConfig('tls must be true, or an object such as { ca }.');
  checkOptionNames('tls', tls, { ca: true, servername: true, verifyHostName: true });
  const { ca, servername, verifyHostName } = tls;
  return {
    ...strict,
    // As in Java and curl, any certificate in `ca` is trusted, and not only a root.
    ...(ca !== undefined && {
      secureContext: createSecureContext({ ...strict, ca: certificatesIn(ca), allowPartialTrustChain: true }),
    }),
    checkServerIdentity: (host: string, certificate: PeerCertificate) =>
      verifyHostName === false ? undefined : checkServerIdentity(servername ?? host, certificate),
    ...(servername && { servername }),
  };
}

/**
 * Parses the certificates here, because Node skips what it cannot read, and would then blame the broker's certificate.
 */
function certificatesIn(ca: NonNullable<TlsOptions['ca']>): string[] {
  try {
    return [ca].flat().flatMap((part) => {
      const blocks = Buffer.from(part)
        .toString()
        .match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
      if (!blocks) throw new Error();
      return blocks.map((block) => new X509Certificate(block.replace(/\s*[\r\n]\s*/g, '\n')).toString());
    });
  } catch {
    throw invalidConfig("tls.ca must be certificates in PEM: a file's content, and not its path.");
  }
}

function failureOf(error: Error, socket: TLSSocket | undefined): ConnectFailure {
  // A name with several addresses fails once for each.
  const { code = '', message, reason } = error instanceof AggregateError ? error.errors[0] : error;
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID')
    return new ConnectFailure(`its certificate is for another host: ${reason}`, true);
  if (socket?.authorizationError)
    return new ConnectFailure(`its certificate is not trusted: ${message}`, true);
  if (/^ERR_SSL_(WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG)$/.test(code))
    return new ConnectFailure('that port has no TLS', true);
  if (code.startsWith('ERR_SSL_')) return new ConnectFailure(`the handshake failed: ${reason ?? code}`, true);
  return new ConnectFailure(message, false);
}
