import { randomBytes } from 'node:crypto';
import { HighwaterError, type ScramMechanism } from '@highwater/protocol';
import type { Caller } from '../../access/caller.ts';
import type { Logins } from '../../access/logins.ts';

/** One step of a SASL exchange. `next` is the following step, or the caller once the exchange is complete. */
export type Step = (message: string) => Promise<{ reply: string; next: Step | Caller }>;

const NONCE_BYTES = 24;

/** RFC 4616. */
export function plain(logins: Logins, host: string): Step {
  return async (message) => {
    const [actingAs, name, password, ...rest] = message.split('\0');
    if (!name || password === undefined || rest.length > 0) throw malformed('PLAIN');
    checkActingAs(actingAs, name);
    return { reply: '', next: await logins.withPassword(name, password, host) };
  };
}

/** RFC 5802, without channel binding. */
export function scram(mechanism: ScramMechanism, logins: Logins, host: string): Step {
  return async (first) => {
    const [, header, actingAs, bare, name, clientNonce] =
      /^([ny],(?:a=([^,]+))?,)(n=([^,]+),r=([^,]+)(?:,.*)?)$/s.exec(first) ?? [];
    if (!header || !name) throw malformed(mechanism);
    checkActingAs(actingAs, name);
    const unescaped = name.replace(/=2C|=3D/g, (code) => (code === '=2C' ? ',' : '='));
    const challenge = await logins.challenge(unescaped, mechanism, host);
    const nonce = clientNonce + randomBytes(NONCE_BYTES).toString('hex');
    const offer = `r=${nonce},s=${challenge.salt},i=${challenge.iterations}`;

    const finish: Step = async (last) => {
      const [, signed, binding, echoed, proof = ''] =
        /^(c=([^,]+),r=([^,]+)(?:,.*)?),p=([^,]+)$/s.exec(last) ?? [];
      // librdkafka before 2.6.1 puts its own nonce in front once more.
      if (binding !== Buffer.from(header).toString('base64') || !echoed?.endsWith(nonce))
        throw malformed(mechanism);
      const { caller, signature } = challenge.answer(
        `${bare},${offer},${signed}`,
        Buffer.from(proof, 'base64'),
      );
      return { reply: `v=${signature.toString('base64')}`, next: caller };
    };
    return { reply: offer, next: finish };
  };
}

function checkActingAs(actingAs: string | undefined, name: string): void {
  if (actingAs && actingAs !== name)
    throw new HighwaterError('SASL_AUTHENTICATION_FAILED', 'A user cannot act as another.');
}

function malformed(mechanism: string): HighwaterError {
  return new HighwaterError('SASL_AUTHENTICATION_FAILED', `That is not the next message of ${mechanism}.`);
}
