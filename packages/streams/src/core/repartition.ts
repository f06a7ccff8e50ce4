// A repartition topic's value is `[timestamp,VALUE,topic,partition,offset]`, where VALUE is in one of the forms of
// `packing.ts` and the last three give the origin. `writtenMs` and the key's bytes follow where they are needed.
// The event time is in the value, since a topic limits how far ahead a record's timestamp may be.
import { type PartitionOffset, serializers } from '@highwater/client';
import { encodeRecord } from '@highwater/client/internal';
import { checkKey } from './checks.ts';
import { headersToWrite, readHeaders } from './headers.ts';
import { type Parsed, pack, unpack } from './packing.ts';
import type { Step, SubTopology } from './plan.ts';
import { inSpan } from './traces.ts';

type Tail = [topic: string, partition: number, offset: number, writtenMs?: number, keyBase64?: string];

export interface Envelope<Value> extends Parsed<Value> {
  readonly timestamp: number;
  readonly origin: PartitionOffset;
  readonly writtenMs: number | undefined;
  readonly keyBytes: Buffer | undefined;
}

const HEAD = /^\[(-?\d+),/;
const TAIL = /^,"[\w.-]+",\d+,-?\d+(,\d+(,"[\w+/=]*")?)?\]$/;

/** `tag` goes before each value, and tells the two sides of a join apart. */
export function writeRepartition<Value>(topic: string, tag = ''): Step<Value> {
  return (value, { key, timestamp, headers }, scope, { json, keyBytes }) => {
    if (key !== null) checkKey(key);
    const { origin, writtenMs } = scope;
    const tail: Tail = [origin.topic, origin.partition, origin.offset];
    if (keyBytes) tail.push(writtenMs, keyBytes.toString('base64'));
    else if (timestamp > writtenMs) tail.push(writtenMs);
    const packed = pack('The value to repartition', value, json);
    const envelope = `${tag}[${timestamp},${packed},${JSON.stringify(tail).slice(1)}`;
    const record = { topic, key, value: envelope, headers: headersToWrite(headers) };
    scope.send(topic, encodeRecord(record, serializers.text, serializers.text), headers.length);
  };
}

export function readRepartition<Value>(next: Step<Value>): SubTopology['process'] {
  return (wire, scope) => {
    if (wire.keyFormat === 'base64') throw foreignRecord();
    const { timestamp, value, json, origin, writtenMs, keyBytes } = openEnvelope<Value>(wire.value ?? '');
    scope.origin = origin;
    if (writtenMs !== undefined) scope.writtenMs = Math.min(scope.writtenMs, writtenMs);
    inSpan(scope, wire, readHeaders(wire), (headers) =>
      next(value, { key: wire.key, timestamp, headers }, scope, { json, keyBytes }),
    );
  };
}

export function openEnvelope<Value>(envelope: string): Envelope<Value> {
  const head = HEAD.exec(envelope);
  let tailAt = envelope.lastIndexOf(',"');
  if (envelope.endsWith('"]')) tailAt = envelope.lastIndexOf(',"', tailAt - 1);
  if (!head || !TAIL.test(envelope.slice(tailAt))) throw foreignRecord();

  const [topic, partition, offset, writtenMs, keyBase64]: Tail = JSON.parse(`[${envelope.slice(tailAt + 1)}`);
  const { value, json } = unpack<Value>(envelope.slice(head[0].length, tailAt));
  const keyBytes = keyBase64 === undefined ? undefined : Buffer.from(keyBase64, 'base64');
  return {
    timestamp: Number(head[1]),
    value,
    json,
    origin: { topic, partition, offset },
    writtenMs,
    keyBytes,
  };
}

export function foreignRecord(): Error {
  return new TypeError('Something other than this application wrote it.');
}
