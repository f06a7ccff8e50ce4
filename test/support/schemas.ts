import { send } from './http.ts';

export const ENFORCING = { 'value.schema.validation': 'true' };

/** Registers a schema for a topic's values, and resolves to its id. */
export async function registerFor(url: string, topic: string, schemaType: string, schema: object | string) {
  const text = typeof schema === 'string' ? schema : JSON.stringify(schema);
  const reply = await send('POST', `${url}/subjects/${topic}-value/versions`, { schemaType, schema: text });
  if (reply.status !== 200) throw new Error(`Registering got ${reply.status}: ${reply.text}`);
  return reply.json.id as number;
}

/** A value in the registry's wire format. */
export function framed(id: number, payload: string | number[]) {
  const prefix = Buffer.alloc(5);
  prefix.writeInt32BE(id, 1);
  return Buffer.concat([prefix, Buffer.from(payload)]);
}
