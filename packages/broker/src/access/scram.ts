import { createHash, createHmac, pbkdf2, timingSafeEqual } from 'node:crypto';
import { promisify } from 'node:util';
import type { ScramCredential } from '@highwater/metadata';
import type { ScramMechanism } from '@highwater/protocol';

// The arithmetic of RFC 5802. Passwords are plain UTF-8, with no SASLprep, as in Kafka.

export const DEFAULT_ITERATIONS = 8192;
export const SALT_BYTES = 24;

const HASHES = {
  'SCRAM-SHA-256': { name: 'sha256', sizeBytes: 32 },
  'SCRAM-SHA-512': { name: 'sha512', sizeBytes: 64 },
} as const;

export type Salting = Pick<ScramCredential, 'mechanism' | 'iterations' | 'salt'>;

export function keyBytesOf(mechanism: ScramMechanism): number {
  return HASHES[mechanism].sizeBytes;
}

export async function deriveCredential(salting: Salting, password: string): Promise<ScramCredential> {
  const { name, sizeBytes } = HASHES[salting.mechanism];
  const salt = Buffer.from(salting.salt, 'base64');
  return credentialOf(salting, await promisify(pbkdf2)(password, salt, salting.iterations, sizeBytes, name));
}

export function credentialOf(
  { mechanism, iterations, salt }: Salting,
  saltedPassword: Buffer,
): ScramCredential {
  const clientKey = sign(mechanism, saltedPassword, 'Client Key');
  return {
    mechanism,
    iterations,
    salt,
    stored_key: createHash(HASHES[mechanism].name).update(clientKey).digest('base64'),
    server_key: sign(mechanism, saltedPassword, 'Server Key').toString('base64'),
  };
}

export async function isPassword(credential: ScramCredential, password: string): Promise<boolean> {
  const derived = await deriveCredential(credential, password);
  return isSame(Buffer.from(derived.stored_key), Buffer.from(credential.stored_key));
}

/** The server's signature, if the proof shows that the client knows the password. */
export function checkProof(
  credential: ScramCredential,
  transcript: string,
  proof: Buffer,
): Buffer | undefined {
  const { mechanism } = credential;
  const storedKey = Buffer.from(credential.stored_key, 'base64');
  const clientKey = sign(mechanism, storedKey, transcript).map((byte, at) => byte ^ (proof[at] ?? 0));
  const isRight = isSame(createHash(HASHES[mechanism].name).update(clientKey).digest(), storedKey);
  if (!isRight || proof.length !== storedKey.length) return undefined;
  return sign(mechanism, Buffer.from(credential.server_key, 'base64'), transcript);
}

function sign(mechanism: ScramMechanism, key: Buffer, text: string): Buffer {
  return createHmac(HASHES[mechanism].name, key).update(text).digest();
}

function isSame(left: Buffer, right: Buffer): boolean {
  return left.length === right.length && timingSafeEqual(left, right);
}
