import { type ConsumedRecord, DeserializationError, deserializers, serializers } from '@highwater/client';
import { decodeRecord, encodeRecord, messageOf, type WireRecord } from '@highwater/client/internal';
import { checkDuration, checkOptions, MAX_TIME_MS, show, synchronous, toExactJson } from './checks.ts';
import type { Stage, Step } from './plan.ts';
import type { SourceOptions } from './types.ts';

/** A repartition topic's value. The event time is in here, since a topic limits how far ahead a timestamp may be. */
type Envelope<Value> = [timestamp: number, value: Value, topic: string, partition: number, offset: number];

export function readSource<Value>(options: SourceOptions<Value>, next: Step<Value>): Stage['process'] {
  checkOptions('stream', options, ['timestamp', 'maxFutureMs', 'keyDeserializer', 'valueDeserializer']);
  const { maxFutureMs = 3_600_000 } = options;
  checkDuration('maxFutureMs', maxFutureMs, 0);
  const timeOf = options.timestamp === undefined ? undefined : synchronous('timestamp', options.timestamp);
  // Brokers limit a record's own timestamp, so by default that stands.
  const isChecked = timeOf !== undefined || options.maxFutureMs !== undefined;
  const decode = decoder(options);

  return (wire, scope) => {
    const { key, value, headers } = decode(wire);
    const record = { key, timestamp: wire.timestamp, headers };
    if (timeOf) record.timestamp = timeOf(value as Value, record);
    if (isChecked) record.timestamp = checkTime(record.timestamp, scope.nowMs + maxFutureMs);
    next(value as Value, record, scope);
  };
}

export function writeRepartition<Value>(topic: string): Step<Value> {
  return (value, { key, timestamp, headers }, scope) => {
    const { origin } = scope;
    const envelope: Envelope<Value> = [timestamp, value, origin.topic, origin.partition, origin.offset];
    const json = toExactJson('The value to repartition', envelope);
    scope.send(
      topic,
      encodeRecord({ topic, key, value: json, headers }, serializers.text, serializers.text),
      headers.length,
    );
  };
}

export function readRepartition<Value>(next: Step<Value>): Stage['process'] {
  const decode = decoder({});
  return (wire, scope) => {
    const { key, value: envelope, headers } = decode(wire);
    if (!Array.isArray(envelope) || envelope.length !== 5 || !Number.isInteger(envelope[0]))
      throw new TypeError('Something other than this application wrote it.');
    const [timestamp, value, topic, partition, offset] = envelope as Envelope<Value>;
    scope.origin = { topic, partition, offset };
    next(value, { key, timestamp, headers }, scope);
  };
}

function decoder<Value>({ keyDeserializer, valueDeserializer }: SourceOptions<Value>) {
  const readKey = reading('key', keyDeserializer ?? deserializers.text);
  const readValue = reading('value', valueDeserializer ?? deserializers.json<Value>);
  const parse = reading<string, Value>('value', JSON.parse);
  const hasDefaults = !keyDeserializer && !valueDeserializer;
  return (wire: WireRecord): Pick<ConsumedRecord<Value>, 'key' | 'value' | 'headers'> => {
    const { key, value, keyFormat, valueFormat, headers } = wire;
    // Text comes from the broker as text, and turning it into bytes and back is much of a record's cost.
    if (hasDefaults && keyFormat !== 'base64' && valueFormat !== 'base64' && headers.length === 0)
      return { key, value: value === null ? null : parse(value), headers: [] };
    const record = decodeRecord(wire, readKey, readValue);
    if (record instanceof DeserializationError) throw record.cause;
    return record;
  };
}

function reading<Input, Result>(part: 'key' | 'value', deserializer: (input: Input) => Result) {
  const read = synchronous(`${part}Deserializer`, deserializer);
  return (input: Input): Result => {
    try {
      return read(input);
    } catch (cause) {
      throw new Error(`Its ${part} cannot be read by the ${part}Deserializer (${messageOf(cause)}).`, {
        cause,
      });
    }
  };
}

/** One time far in the future would close every window up to it, for good. */
function checkTime(time: unknown, latestMs: number): number {
  if (typeof time !== 'number' || !(Math.abs(time) <= MAX_TIME_MS))
    throw new TypeError(`Its event time is ${show(time)}, and must be a number of epoch milliseconds.`);
  if (time > latestMs) throw new RangeError(`Its event time is ${time}, more than maxFutureMs from now.`);
  return Math.floor(time);
}
