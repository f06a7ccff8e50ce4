import type { FieldSpec, Shape } from './fields.ts';
import { defaultOf, emptyValueOf, generate, isPresent, type Layout } from './layout.ts';
import { KafkaWireError } from './wire-error.ts';
import { MAX_STRING_BYTES } from './wire-reader.ts';
import { totalBytes, WireWriter } from './wire-writer.ts';

// biome-ignore lint/suspicious/noExplicitAny: the declarations type each value where it enters.
export type Write<T = any> = (writer: WireWriter, value: T) => void;

interface TaggedField {
  readonly tag: number;
  readonly name: string;
  readonly write: Write;
  readonly defaultBytes: Buffer;
}

/** Builds the function that encodes a struct in one version. A field that the version lacks is left out. */
export function compileWriter(shape: Shape, layout: Layout): Write {
  const tags: TaggedField[] = [];
  const bindings: Record<string, unknown> = { writeTags, tags };
  const statements: string[] = [];
  for (const [name, { spec }] of Object.entries(shape)) {
    if (!isPresent(spec, layout)) continue;
    const write = writerOf(name, spec, layout);
    if (spec.tag !== undefined) {
      tags.push({ tag: spec.tag, name, write, defaultBytes: toBytes(write, defaultOf(spec)) });
      continue;
    }
    bindings[`$${name}`] = write;
    bindings[`_${name}`] = defaultOf(spec);
    statements.push(`$${name}(writer, value.${name} === undefined ? _${name} : value.${name});`);
  }
  tags.sort((a, b) => a.tag - b.tag);
  if (layout.flexible)
    statements.push(tags.length > 0 ? 'writeTags(writer, tags, value);' : 'writer.int8(0);');
  return generate(`(writer, value) => { ${statements.join(' ')} }`, bindings);
}

export function toBytes<T>(write: Write<T>, value: T): Buffer {
  const writer = new WireWriter();
  write(writer, value);
  return Buffer.concat(writer.finish());
}

/** As in Kafka, a tagged field that has its default is not sent. */
function writeTags(writer: WireWriter, tags: readonly TaggedField[], value: Record<string, unknown>): void {
  const sent: [number, Buffer][] = [];
  for (const { tag, name, write, defaultBytes } of tags) {
    if (value[name] === undefined) continue;
    const bytes = toBytes(write, value[name]);
    if (!bytes.equals(defaultBytes)) sent.push([tag, bytes]);
  }
  writer.uvarint(sent.length);
  for (const [tag, bytes] of sent) {
    writer.uvarint(tag);
    writer.uvarint(bytes.length);
    writer.copy(bytes);
  }
}

function writerOf(name: string, spec: FieldSpec, layout: Layout): Write {
  const { type } = spec;
  const { flexible } = layout;
  const writeLength: Write<number> = (writer, length) => {
    if (flexible) writer.uvarint(length + 1);
    else if (type.kind === 'string') writer.int16(length);
    else writer.int32(length);
  };
  const orNull = <T>(write: Write<T>): Write<T | null> => {
    const nullable = layout.version >= spec.nullableSince;
    return (writer, value) => {
      if (value === null && nullable) writeLength(writer, -1);
      else write(writer, value ?? (emptyValueOf(type) as T));
    };
  };
  switch (type.kind) {
    case 'bool':
      return (writer, value) => writer.int8(value ? 1 : 0);
    case 'int8':
      return (writer, value) => writer.int8(value);
    case 'int16':
      return (writer, value) => writer.int16(value);
    case 'int32':
      return (writer, value) => writer.int32(value);
    case 'int64':
      return (writer, value) => writer.int64(value);
    case 'uuid':
      return (writer, value) => writer.uuid(value);
    case 'string':
      return orNull<string>((writer, value) => {
        const sizeBytes = Buffer.byteLength(value);
        if (sizeBytes > MAX_STRING_BYTES)
          throw new KafkaWireError(
            `The field ${name} has ${sizeBytes} bytes, and the limit is ${MAX_STRING_BYTES}.`,
          );
        writeLength(writer, sizeBytes);
        writer.text(value, sizeBytes);
      });
    case 'bytes':
      return orNull<Buffer>((writer, value) => {
        writeLength(writer, value.length);
        writer.copy(value);
      });
    case 'records':
      return orNull<Buffer | readonly Buffer[]>((writer, value) => {
        const parts = Buffer.isBuffer(value) ? [value] : value;
        writeLength(writer, totalBytes(parts));
        for (const part of parts) writer.link(part);
      });
    case 'struct': {
      const write = compileWriter(type.fields, layout);
      if (layout.version < spec.nullableSince) return write;
      return (writer, value) => {
        writer.int8(value === null ? -1 : 1);
        if (value !== null) write(writer, value);
      };
    }
    case 'array': {
      const writeElement = writerOf(name, type.element, layout);
      return orNull<readonly unknown[]>((writer, elements) => {
        writeLength(writer, elements.length);
        for (const element of elements) writeElement(writer, element);
      });
    }
  }
}
