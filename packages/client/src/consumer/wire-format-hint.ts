import { ValidationError } from '../errors.ts';
import { type AsyncDeserializer, deserializers } from '../serialization.ts';
import { untypedDeserializerOf } from '../typed/serialization.ts';

/** The registry's wire format starts with a zero byte and a schema's id of four bytes. */
const WIRE_HEADER_BYTES = 5;
const WANTS_JSON =
  " It looks like a schema registry's wire format, which comes as JSON if the topic has the setting value.schema.validation.";
const WANTS_BYTES =
  ' The value came as JSON. If the topic has a schema and your deserializer needs the stored bytes, set wireFormat: true.';

/** Returns a sentence for a value that seems to have come in the form that its deserializer does not read, or else ''. */
export function wireFormatHint(
  value: Uint8Array | null,
  deserializer: AsyncDeserializer<unknown>,
  cause: unknown,
): string {
  if (value === null) return '';
  if (untypedDeserializerOf(deserializer) === deserializers.json)
    return value.length >= WIRE_HEADER_BYTES && value[0] === 0 ? WANTS_JSON : '';
  if (cause instanceof ValidationError) return '';
  try {
    deserializers.json(value);
    return WANTS_BYTES;
  } catch {
    return '';
  }
}
