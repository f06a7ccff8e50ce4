const HANDSHAKE_FAULTS: readonly (readonly [code: RegExp, cause: string])[] = [
  [/HTTP_REQUEST|WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/, 'The other end does not use TLS.'],
  [
    /UNSUPPORTED_PROTOCOL|PROTOCOL_VERSION|VERSION_TOO_LOW/,
    'The two ends share no version of TLS (ssl.enabled.protocols).',
  ],
  [
    /ALERT_(UNKNOWN_CA|BAD_CERTIFICATE|CERTIFICATE_)/,
    "The other end does not accept this service's certificate.",
  ],
];

/** Explains a TLS error. Returns undefined for any other error, such as a peer that went away. */
export function tlsFaultOf(error: unknown): string | undefined {
  const { code = '', reason, message } = error as NodeJS.ErrnoException & { reason?: string };
  if (code.startsWith('ERR_SSL_'))
    return (
      HANDSHAKE_FAULTS.find(([pattern]) => pattern.test(code))?.[1] ??
      `The handshake failed: ${reason ?? code}.`
    );
  return /certificate/i.test(message) ? `Its certificate is not accepted: ${message}.` : undefined;
}
