import type { FieldSpec, Shape } from './fields.ts';
import { defaultOf, generate, isPresent, type Layout } from './layout.ts';
import { KafkaWireError } from './wire-error.ts';
import type { WireReader } from './wire-reader.ts';

export type Read<T = unknown> = (reader: WireReader) => T;
type Tags = Map<number, { readonly name: string; readonly read: Read }>;

/** Builds the function that decodes a struct in one version. A field that the version lacks gets its default. */
export function compileReader(shape: Shape, layout: Layout): Read {
  const tags: Tags = new Map();
  const bindings: Record<string, unknown> = { readTags, tags };
  const members = Object.entries(shape).map(([name, { spec }]) => {
    const present = isPresent(spec, layout);
    if (present && spec.tag !== undefined) tags.set(spec.tag, { name, read: readerOf(name, spec, layout) });
    bindings[`$${name}`] = present && spec.tag === undefined ? readerOf(name, spec, layout) : defaulter(spec);
    return `${name}: $${name}(reader)`;
  });
  const value = `{ ${members.join(', ')} }`;
  return generate(
    layout.flexible ? `(reader) => readTags(reader, tags, ${value})` : `(reader) => (${value})`,
    bindings,
  );
}

function defaulter(spec: FieldSpec): Read {
  const value = defaultOf(spec);
  return typeof value === 'object' ? () => defaultOf(spec) : () => value;
}

/** Reads a struct's tagged fields into `value`, and skips unknown tags. */
function readTags(reader: WireReader, tags: Tags, value: Record<string, unknown>): unknown {
  for (let left = reader.count(reader.uvarint()); left > 0; left--) {
    const field = tags.get(reader.uvarint());
    const sizeBytes = reader.uvarint();
    const start = reader.take(sizeBytes);
    if (!field) continue;
    reader.at = start;
    value[field.name] = field.read(reader);
    if (reader.at !== start + sizeBytes)
      throw new KafkaWireError(`The tagged field ${field.name} does not have its declared size.`);
  }
  return value;
}

function readerOf(name: string, spec: FieldSpec, layout: Layout): Read {
  const { type } = spec;
  const sized = (readContent: (reader: WireReader, length: number) => unknown): Read => {
    const nullable = layout.version >= spec.nullableSince;
    const { flexible } = layout;
    const short = type.kind === 'string';
    return (reader) => {
      const length = flexible ? reader.uvarint() - 1 : short ? reader.int16() : reader.int32();
      if (length >= 0) return readContent(reader, length);
      if (nullable) return null;
      throw new KafkaWireError(`The field ${name} cannot be null in version ${layout.version}.`);
    };
  };
  switch (type.kind) {
    case 'bool':
      return (reader) => reader.int8() !== 0;
    case 'int8':
      return (reader) => reader.int8();
    case 'int16':
      return (reader) => reader.int16();
    case 'int32':
      return (reader) => reader.int32();
    case 'int64':
      return (reader) => reader.int64();
    case 'uuid':
      return (reader) => reader.uuid();
    case 'string':
      return sized((reader, length) => reader.text(length));
    case 'bytes':
      return sized((reader, length) => Buffer.from(reader.view(length)));
    case 'records':
      return sized((reader, length) => reader.view(length));
    case 'struct': {
      const read = compileReader(type.fields, layout);
      // A nullable struct starts with one byte, which is negative for null.
      return layout.version < spec.nullableSince
        ? read
        : (reader) => (reader.int8() < 0 ? null : read(reader));
    }
    case 'array': {
      const readElement = readerOf(name, type.element, layout);
      return sized((reader, length) => {
        const elements = new Array(reader.count(length));
        for (let index = 0; index < length; index++) elements[index] = readElement(reader);
        return elements;
      });
    }
  }
}
