import { toBinary } from '@bufbuild/protobuf';
import { FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt';
import { parseExactJson } from '../exact-json.ts';
import { InvalidValue, type ParseSchema, type Schema } from '../format.ts';
import { SCHEMA_LIMITS } from '../source.ts';
import { whyCannotRead } from './compatibility.ts';
import { type CompiledFile, compile } from './language/compile.ts';
import { Decoder } from './values/decode.ts';
import { encodePayload } from './values/encode.ts';
import { toInvalidValue, tooLarge } from './values/fault.ts';
import { layOut, type MessageLayout } from './values/layout.ts';
import { readMessageName } from './values/message-indexes.ts';
import { WireReader } from './values/wire.ts';

export const parseProtobuf: ParseSchema = ({ text, references }) =>
  new ProtobufSchema(compile(text, references));

class ProtobufSchema implements Schema {
  readonly text: string;
  readonly #compiled: CompiledFile;
  readonly #layouts: ReadonlyMap<string, MessageLayout>;

  constructor(compiled: CompiledFile) {
    this.text = compiled.print(false);
    this.#compiled = compiled;
    this.#layouts = layOut(compiled.registry);
  }

  normalizedText(): string {
    return this.#compiled.print(true);
  }

  serializedText(): string {
    return Buffer.from(toBinary(FileDescriptorProtoSchema, this.#compiled.file.proto)).toString('base64');
  }

  whyCannotRead(writer: this, forJson = false): string[] {
    return whyCannotRead(this.#compiled.file, writer.#compiled.file, forJson);
  }

  encode(json: Buffer): Buffer {
    const layout = this.#layouts.get(this.#compiled.file.messages[0]?.typeName ?? '');
    if (layout === undefined) throw new InvalidValue([], 'has no type, as its schema declares no message');
    try {
      return encodePayload(this.#layouts, layout, parseExactJson(json));
    } catch (error) {
      throw toInvalidValue(error);
    }
  }

  check(payload: Buffer): void {
    this.#read(payload, false);
  }

  decode(payload: Buffer): string {
    const json = this.#read(payload, true);
    const { maxValueBytes } = SCHEMA_LIMITS;
    if (3 * json.length > maxValueBytes && Buffer.byteLength(json) > maxValueBytes) throw tooLarge();
    return json;
  }

  #read(payload: Buffer, render: boolean): string {
    if (payload.length > SCHEMA_LIMITS.maxValueBytes) throw tooLarge();
    try {
      const input = new WireReader(payload);
      const layout = this.#layouts.get(readMessageName(input, this.#compiled.file)) as MessageLayout;
      return new Decoder(this.#layouts, input).message(layout, render, 0);
    } catch (error) {
      throw toInvalidValue(error);
    }
  }
}
