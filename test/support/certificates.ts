import { randomUUID } from 'node:crypto';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { isIP } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { generate } from 'selfsigned';

export const DAY_MS = 24 * 60 * 60 * 1000;

const KEYS = { keyType: 'ec', algorithm: 'sha256' } as const;

interface Wanted {
  hosts?: string[];
  /** From now. */
  startsInMs?: number;
  endsInMs?: number;
  passphrase?: string;
}

export type Authority = Awaited<ReturnType<typeof createAuthority>>;

/** A certificate authority with a folder of its own, which `remove` or `using` removes. */
export async function createAuthority() {
  const dir = mkdtempSync(join(tmpdir(), 'highwater-certificates-'));
  const remove = () => rmSync(dir, { recursive: true, force: true });
  function write(content: string | Buffer, name = `${randomUUID()}.pem`) {
    writeFileSync(join(dir, name), content);
    return join(dir, name);
  }
  const root = await generate([{ name: 'commonName', value: `Test authority ${randomUUID()}` }], {
    ...KEYS,
    notBeforeDate: new Date(Date.now() - DAY_MS),
    extensions: [
      { name: 'basicConstraints', cA: true, critical: true },
      { name: 'keyUsage', keyCertSign: true, critical: true },
    ],
  });
  const [ca, caFile] = [`${root.cert}\n`, write(`${root.cert}\n`)];

  async function issue(wanted: Wanted = {}) {
    const { hosts = ['localhost', '127.0.0.1'], startsInMs = -DAY_MS, endsInMs = 90 * DAY_MS } = wanted;
    const altNames = hosts.map((host) => (isIP(host) ? { type: 7, ip: host } : { type: 2, value: host }));
    const made = await generate([{ name: 'commonName', value: 'Test service' }], {
      ...KEYS,
      ca: { key: root.private, cert: root.cert },
      passphrase: wanted.passphrase,
      notBeforeDate: new Date(Date.now() + startsInMs),
      notAfterDate: new Date(Date.now() + endsInMs),
      extensions: [{ name: 'subjectAltName', altNames: altNames as { type: 2 | 7 }[] }],
    });
    const [key, certificate] = [made.private, `${made.cert}\n`];
    return {
      key,
      certificate,
      caFile,
      keyFile: write(key),
      certificateFile: write(certificate),
      keystoreFile: write(key + certificate),
    };
  }
  return { ca, caFile, dir, issue, write, remove, [Symbol.dispose]: remove };
}
