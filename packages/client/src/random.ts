// This file avoids `crypto.randomUUID`, which a page has only if it was served with TLS.

/** Returns 128 random bits, in hexadecimal. */
export function randomId(): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(16))).toString('hex');
}

/** Returns a whole number below 2^52. */
export function randomProducerId(): number {
  return Number.parseInt(randomId().slice(0, 13), 16);
}
