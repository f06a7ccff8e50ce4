import {
  type Deserializer,
  deserializers,
  JsonDecimal,
  type RecordHeader,
  type Topic,
} from '@highwater/client';
import {
  bytesOf,
  invalidConfig,
  isTopic,
  messageOf,
  parseJson,
  validateValueNow,
  type WireRecord,
} from '@highwater/client/internal';
import { checkDuration, checkOptions, MAX_TIME_MS, show, synchronous } from './checks.ts';
import { readHeaders } from './headers.ts';
import { textOf, validatedJson } from './original-json.ts';
import type { Parsed } from './packing.ts';
import type { Scope, Step, SubTopology } from './plan.ts';
import type { TimeSource } from './timer.ts';
import { inSpan } from './traces.ts';
import type { RecordInfo, SourceOptions } from './types.ts';

/** Makes the first processor of a sub-topology, which deserializes each input record and finds its event time. */
export function readSource<Value>(
  topic: string | Topic,
  options: SourceOptions<Value>,
  timeSource: TimeSource,
  next: Step<Value>,
): SubTopology['process'] {
  checkOptions('stream', options, {
    tombstones: true,
    timestamp: true,
    maxFutureMs: true,
    keyDeserializer: true,
    valueDeserializer: true,
  });
  const { maxFutureMs = 3_600_000, keyDeserializer = deserializers.text } = options;
  checkDuration('maxFutureMs', maxFutureMs, 0);
  const { tombstones = isTopic(topic) ? 'fail' : 'keep' } = options;
  if (!['keep', 'skip', 'fail'].includes(tombstones))
    throw invalidConfig(`tombstones is ${show(tombstones)}. Use 'keep', 'skip' or 'fail'.`);
  const timeOf = options.timestamp === undefined ? undefined : synchronous('timestamp', options.timestamp);
  // Brokers already limit a record's own timestamp, so that is checked only if the user gives `maxFutureMs`.
  const isChecked = timeOf !== undefined || options.maxFutureMs !== undefined;
  const readKey = synchronous('keyDeserializer', keyDeserializer);
  const readValue = valueReader(options.valueDeserializer);
  const validate = validator<Value>(topic);

  function recordOf(
    wire: WireRecord,
    headers: readonly RecordHeader[],
    isKeyText: boolean,
  ): RecordInfo & { timestamp: number } {
    const { key, keyFormat, timestamp } = wire;
    if (key === null || isKeyText) return { key, timestamp, headers };
    const read = (): string => reading('key', readKey, bytesOf(key, keyFormat));
    if (keyDeserializer !== deserializers.text) return { key: read(), timestamp, headers };
    // A key that is not UTF-8 can be joined and written as bytes. It fails only the code that asks for its text.
    return {
      get key() {
        return read();
      },
      timestamp,
      headers,
    };
  }

  function process(wire: WireRecord, headers: readonly RecordHeader[], scope: Scope): void {
    if (wire.value === null && tombstones === 'skip') return;
    if (wire.value === null && tombstones === 'fail')
      throw new TypeError(
        "It is a tombstone. Give its stream tombstones: 'skip' to leave those out, or 'keep' to get them as null.",
      );
    const isKeyText = keyDeserializer === deserializers.text && wire.keyFormat !== 'base64';
    const keyBytes = wire.key === null || isKeyText ? undefined : bytesOf(wire.key, wire.keyFormat);
    const record = recordOf(wire, headers, isKeyText);
    const read = reading('value', readValue, wire);
    const { value, json } = wire.value === null ? read : validate(read);
    if (timeOf) record.timestamp = timeOf(value, record);
    if (isChecked) record.timestamp = checkTime(record.timestamp, scope.nowMs + maxFutureMs);
    // An event that was in the future when it was written still counts as such when it is read much later.
    if (wire.timestamp > 0) scope.writtenMs = Math.min(scope.writtenMs, wire.timestamp);
    if (timeSource.isShared) scope.shareEventTime(record.timestamp);
    const isKeyBinary = keyDeserializer === deserializers.text && !isKeyText;
    next(value, record, scope, { json, keyBytes, isKeyBinary });
  }

  // This is a function of its own, so that a record with no span does not pay for the closure.
  function processInSpan(wire: WireRecord, scope: Scope): void {
    inSpan(scope, wire, readHeaders(wire), (headers) => process(wire, headers, scope));
  }

  return (wire, scope) =>
    scope.tracedAs === undefined ? process(wire, readHeaders(wire), scope) : processInSpan(wire, scope);
}

/** Makes the function that checks what was read from a typed topic, and gives its validator's output. */
export function validator<Value>(topic: string | Topic): (read: Parsed<unknown>) => Parsed<Value> {
  if (!isTopic(topic)) return (read) => read as Parsed<Value>;
  return ({ value, json }) => {
    const output = validateValueNow(topic, value) as Value;
    // A null that the validator made of something else is a new null, and so a tombstone.
    if (json === undefined || (output === null && value !== null)) return { value: output };
    return { value: output, json: validatedJson(textOf(json), output) };
  };
}

/** Makes the function that reads a stream's or a table's values. A tombstone is null, and has no JSON text. */
export function valueReader<Value>(
  deserializer: Deserializer<Value> = deserializers.json,
): (wire: Pick<WireRecord, 'value' | 'valueFormat'>) => Parsed<Value> {
  const deserialize = synchronous('valueDeserializer', deserializer);
  return ({ value, valueFormat }) => {
    if (value === null) return { value: null as Value };
    if (deserializer === deserializers.json && valueFormat !== 'base64')
      return { value: parseJson(value) as Value, json: value };
    return { value: deserialize(bytesOf(value, valueFormat)) };
  };
}

function reading<Input, Result>(part: 'key' | 'value', read: (input: Input) => Result, input: Input): Result {
  try {
    return read(input);
  } catch (cause) {
    throw new Error(`Its ${part} cannot be read by the ${part}Deserializer (${messageOf(cause)}).`, {
      cause,
    });
  }
}

/** Refuses an event time far in the future, such as one in microseconds, since its window would never close. */
function checkTime(given: unknown, latestMs: number): number {
  // Digits beyond a double's are far below a millisecond.
  const time = given instanceof JsonDecimal ? given.valueOf() : given;
  if (typeof time !== 'number' || !(Math.abs(time) <= MAX_TIME_MS))
    throw new TypeError(`Its event time is ${show(time)}, and must be a number of epoch milliseconds.`);
  if (time > latestMs) throw new RangeError(`Its event time is ${time}, more than maxFutureMs from now.`);
  return Math.floor(time);
}
