// A repartition topic's value is `[timestamp,VALUE,topic,partition,offset]`, where VALUE is in one of the forms of
// `packing.ts` and the last three give the origin. `writtenMs` and the key's bytes follow where they are needed.
// The event time is in the value, since a topic limits how far ahead a record's timestamp may be.
import { serializers } from '@highwater/client';
import { encodeRecord } from '@highwater/client/internal';
import { checkKey } from './checks.ts';
import { headersToWrite, readHeaders } from './headers.ts';
import { pack, unpack } from './packing.ts';
import type { Step, SubTopology } from './plan.ts';

type Tail = [topic: string, partition: number, offset: number, writtenMs?: number, keyBase64?: string];

const HEAD = /^\[(-?\d+),/;
const TAIL = /^,"[\w.-]+",\d+,\d+(,\d+(,"[\w+/=]*")?)?\]$/;

export function writeRepartition<Value>(topic: string): Step<Value> {
  return (value, { key, timestamp, headers }, scope, { json, keyBytes }) => {
    if (key !== null) checkKey(key);
    const { origin, writtenMs } = scope;
    const tail: Tail = [origin.topic, origin.partition, origin.offset];
    if (keyBytes) tail.push(writtenMs, keyBytes.toString('base64'));
    else if (timestamp > writtenMs) tail.push(writtenMs);
    const packed = pack('The value to repartition', value, json);
    const envelope = `[${timestamp},${packed},${JSON.stringify(tail).slice(1)}`;
    const record = { topic, key, value: envelope, headers: headersToWrite(headers) };
    scope.send(topic, encodeRecord(record, serializers.text, serializers.text), headers.length);
  };
}

export function readRepartition<Value>(next: Step<Value>): SubTopology['process'] {
  return (wire, scope) => {
    const envelope = wire.value ?? '';
    const head = HEAD.exec(envelope);
    let tailAt = envelope.lastIndexOf(',"');
    if (envelope.endsWith('"]')) tailAt = envelope.lastIndexOf(',"', tailAt - 1);
    if (!head || !TAIL.test(envelope.slice(tailAt)) || wire.keyFormat === 'base64')
      throw new TypeError('Something other than this application wrote it.');

    const [topic, partition, offset, writtenMs, keyBase64]: Tail = JSON.parse(
      `[${envelope.slice(tailAt + 1)}`,
    );
    scope.origin = { topic, partition, offset };
    if (writtenMs !== undefined) scope.writtenMs = Math.min(scope.writtenMs, writtenMs);
    const { value, json } = unpack<Value>(envelope.slice(head[0].length, tailAt));
    const keyBytes = keyBase64 === undefined ? undefined : Buffer.from(keyBase64, 'base64');
    const record = { key: wire.key, timestamp: Number(head[1]), headers: readHeaders(wire) };
    next(value, record, scope, { json, keyBytes });
  };
}
