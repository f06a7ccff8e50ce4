import { DeserializationError } from '../errors.ts';
import type { AsyncDeserializer } from '../serialization.ts';
import { type ValueDeserializers, valueDeserializersOf } from '../typed/value-deserializers.ts';
import { type Decoded, decodeRecordAsync, type WireRecord } from './wire-record.ts';

/** Runs a consumer's deserializers. Async ones run before a record is taken, so that it is not in hand while they wait. */
export class RecordDecoder<Value, Key> {
  readonly #keyDeserializer: AsyncDeserializer<Key>;
  readonly #valueDeserializer: AsyncDeserializer<Value>;
  #valueDeserializers: ValueDeserializers;
  /**
   * The records that were decoded ahead of being taken. The map exists only once a deserializer has returned a promise.
   */
  #early: WeakMap<WireRecord, Decoded<Value, Key> | Promise<Decoded<Value, Key>>> | undefined;
  #onStop = (): void => {};

  constructor(keyDeserializer: AsyncDeserializer<Key>, valueDeserializer: AsyncDeserializer<Value>) {
    this.#keyDeserializer = keyDeserializer;
    this.#valueDeserializer = valueDeserializer;
    this.#valueDeserializers = () => valueDeserializer;
  }

  /** Has the values of the typed topics among these checked. */
  expect(topics: readonly unknown[]): void {
    this.#valueDeserializers = valueDeserializersOf(topics, this.#valueDeserializer);
  }

  /** Returns the decoded record, or undefined if `prepare` must be awaited first. */
  take(wire: WireRecord): Decoded<Value, Key> | undefined {
    const decoded = this.#early ? this.#early.get(wire) : this.#decode(wire);
    if (!(decoded instanceof Promise)) {
      this.#early?.delete(wire);
      return decoded;
    }
    this.#early ??= new WeakMap([[wire, decoded]]);
    return undefined;
  }

  /** Decodes the records one after another, up to the first that cannot be read, until `isEnough`, or until `stop`. */
  async prepare(wires: readonly WireRecord[], isEnough: () => boolean): Promise<void> {
    const stopped = new Promise<undefined>((resolve) => {
      this.#onStop = () => resolve(undefined);
    });
    for (const wire of wires) {
      const decoded = await Promise.race([this.#early?.get(wire) ?? this.#decode(wire), stopped]);
      if (decoded === undefined) return;
      this.#early?.set(wire, decoded);
      if (decoded instanceof DeserializationError || isEnough()) return;
    }
  }

  /** Ends a `prepare` whose deserializer may never finish. */
  stop(): void {
    this.#onStop();
  }

  #decode(wire: WireRecord): Decoded<Value, Key> | Promise<Decoded<Value, Key>> {
    const valueDeserializer = this.#valueDeserializers(wire.topic) as AsyncDeserializer<Value>;
    return decodeRecordAsync(wire, this.#keyDeserializer, valueDeserializer);
  }
}
