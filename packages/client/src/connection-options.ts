export interface Credentials {
  username: string;
  password: string;
}

export interface TlsOptions {
  /** The certificates to trust, in PEM, in place of Node's own. */
  ca?: string | Uint8Array | readonly (string | Uint8Array)[];
  /** The name that the brokers' certificates must have. Default: the host of each address. */
  servername?: string;
  /** False accepts a trusted certificate that is for another host. Default: true. */
  verifyHostName?: boolean;
}

export interface ConnectionOptions {
  /** Any of the brokers, as `host:port` or a URL: a list, or one string with commas between them. */
  bootstrap: string | readonly string[];
  /** The user to log in as, on a listener with SASL. The password is sent only to the addresses in `bootstrap`. */
  auth?: Credentials;
  /** Connects with TLS, as an `https://` address does. `true` trusts the authorities that Node does. */
  tls?: boolean | TlsOptions;
  /** `'gzip'` compresses large requests, and asks for compressed replies. Default: `'none'`. */
  compression?: 'gzip' | 'none';
  /** How long one broker may take to answer. Default: 60,000. */
  timeoutMs?: number;
  /** Names this client in its requests' `User-Agent`, and in a group's description. */
  clientId?: string;
}
