import { createPrivateKey, type KeyObject, X509Certificate } from 'node:crypto';
import { createSecureContext } from 'node:tls';
import { messageOf, StartupError } from '@highwater/protocol';

export interface PemFile {
  /** The setting that names the file. */
  readonly key: string;
  readonly path: string;
  readonly content: Buffer;
}

/** A private key and its chain, as `node:tls` takes them. */
export interface Identity {
  readonly key: string;
  readonly cert: string;
  readonly leaf: X509Certificate;
}

const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]*-----END CERTIFICATE-----/g;
const PRIVATE_KEY = /-----BEGIN ((?:\w+ )?PRIVATE KEY)-----.*?-----END \1-----/s;
const JAVA_STORE = /^(feedfeed|cececece)/;
const DER_SEQUENCE = /^308[0-3]/;

export function wrongFile({ key, path }: Omit<PemFile, 'content'>, problem: string): StartupError {
  return new StartupError(`${path} (${key}) ${problem}`);
}

export function certificatesIn(file: PemFile): X509Certificate[] {
  const text = textOf(file);
  const blocks = text.match(CERTIFICATE) ?? [];
  if (blocks.length !== text.split('-----BEGIN CERTIFICATE').length - 1)
    throw wrongFile(file, 'has a certificate that is cut short.');
  if (blocks.length === 0)
    throw wrongFile(file, 'holds no certificate. One starts with "-----BEGIN CERTIFICATE-----".');
  return blocks.map((block, index) => {
    try {
      return new X509Certificate(block);
    } catch {
      throw wrongFile(file, `has a damaged certificate, number ${index + 1}.`);
    }
  });
}

/** The two files may be the same one, and the chain may be in any order. Throws `StartupError`. */
export function parseIdentity(chainFile: PemFile, keyFile: PemFile, password: string | null): Identity {
  const chain = certificatesIn(chainFile);
  const key = privateKeyIn(keyFile, password);
  const leaf = chain.find((certificate) => certificate.checkPrivateKey(key));
  if (!leaf) throw wrongFile(keyFile, `has a private key that matches no certificate in ${chainFile.path}.`);
  const [from, to] = [new Date(leaf.validFrom), new Date(leaf.validTo)];
  if (to.getTime() < Date.now())
    throw wrongFile(chainFile, `has a certificate that expired at ${to.toISOString()}. Renew it.`);
  if (from.getTime() > Date.now())
    throw wrongFile(
      chainFile,
      `has a certificate that is not valid until ${from.toISOString()}. Check the clock.`,
    );
  const identity = {
    key: key.export({ type: 'pkcs8', format: 'pem' }) as string,
    cert: [leaf, ...chain.filter((other) => other !== leaf)].join(''),
  };
  try {
    createSecureContext(identity);
  } catch (error) {
    throw wrongFile(chainFile, `cannot be used for TLS: ${messageOf(error)}.`);
  }
  return { ...identity, leaf };
}

function privateKeyIn(file: PemFile, password: string | null): KeyObject {
  const block = PRIVATE_KEY.exec(textOf(file))?.[0];
  if (!block) throw wrongFile(file, 'holds no private key. One starts with "-----BEGIN PRIVATE KEY-----".');
  const isEncrypted = /^-----BEGIN ENCRYPTED|^Proc-Type:.*ENCRYPTED/m.test(block);
  if (isEncrypted && password === null) throw wrongFile(file, 'has an encrypted key. Set ssl.key.password.');
  try {
    return createPrivateKey({ key: block, passphrase: password ?? undefined });
  } catch {
    throw wrongFile(
      file,
      isEncrypted ? 'has a key that ssl.key.password does not open.' : 'has a damaged key.',
    );
  }
}

function textOf(file: PemFile): string {
  const start = file.content.toString('hex', 0, 4);
  if (JAVA_STORE.test(start)) {
    throw wrongFile(
      file,
      'is a Java keystore (JKS), and only PEM is read. Convert it to PKCS12 with "keytool -importkeystore", and that to PEM with "openssl pkcs12 -nodes".',
    );
  }
  if (DER_SEQUENCE.test(start)) {
    throw wrongFile(
      file,
      'is PKCS12 or DER, and only PEM is read. Convert it with "openssl pkcs12 -nodes -in FILE" or "openssl x509 -inform der -in FILE".',
    );
  }
  // OpenSSL accepts no indented line, and no blank line except the one after a legacy encrypted key's headers.
  return new TextDecoder(start.startsWith('fffe') ? 'utf-16le' : 'utf-8')
    .decode(file.content)
    .replace(/\s*[\r\n]\s*/g, '\n')
    .replace(/^DEK-Info:.*\n/m, '$&\n');
}
