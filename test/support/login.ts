import { createHash, createHmac, pbkdf2Sync, randomUUID } from 'node:crypto';
import { SaslAuthenticate, SaslHandshake } from '@highwater/protocol/kafka';
import { WireClient } from './kafka-wire.ts';

export const basic = (name: string, password: string) =>
  `Basic ${Buffer.from(`${name}:${password}`).toString('base64')}`;

/** A connection that has logged in with PLAIN. It throws the broker's message if it is refused. */
export async function logIn(address: string, name: string, password: string) {
  const client = await WireClient.connect(address);
  await client.call(SaslHandshake, 1, { mechanism: 'PLAIN' });
  const reply = await client.call(SaslAuthenticate, 2, { authBytes: Buffer.from(`\0${name}\0${password}`) });
  if (reply.errorCode !== 0) throw new Error(`${reply.errorMessage}`);
  return client;
}

/** The client's side of SCRAM-SHA-256. `exchange` sends a message and resolves to the answer. */
export async function proveByScram(
  name: string,
  password: string,
  exchange: (text: string) => Promise<string>,
) {
  const sign = (key: Buffer, text: string) => createHmac('sha256', key).update(text).digest();
  const first = `n=${name.replaceAll('=', '=3D').replaceAll(',', '=2C')},r=${randomUUID()}`;
  const offer = await exchange(`n,,${first}`);
  const [, nonce, salt, iterations] = /^r=(.*),s=(.*),i=(.*)$/.exec(offer);
  const salted = pbkdf2Sync(password, Buffer.from(salt, 'base64'), Number(iterations), 32, 'sha256');
  const transcript = `${first},${offer},c=biws,r=${nonce}`;
  const clientKey = sign(salted, 'Client Key');
  const mask = sign(createHash('sha256').update(clientKey).digest(), transcript);
  const proof = Buffer.from(clientKey.map((byte, at) => byte ^ mask[at])).toString('base64');
  const verdict = await exchange(`c=biws,r=${nonce},p=${proof}`);
  return {
    salt,
    isAccepted: verdict === `v=${sign(sign(salted, 'Server Key'), transcript).toString('base64')}`,
  };
}
