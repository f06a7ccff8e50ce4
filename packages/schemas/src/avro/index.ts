import { HighwaterError, shorten } from '@highwater/protocol/portable';
import { parseExactJson } from '../exact-json.ts';
import { invalidSchema, type ParseSchema, type Schema } from '../format.ts';
import type { SchemaSource } from '../source.ts';
import { whyCannotRead } from './compatibility.ts';
import { checkValue, decodeValue } from './decode.ts';
import { encodeDefaults } from './defaults.ts';
import { encodeValue } from './encode.ts';
import { Input } from './input.ts';
import { Output } from './output.ts';
import { Parser } from './parse.ts';
import { renderDefinition, renderSchema } from './text.ts';
import { type AvroType, isNamed, typesIn } from './types.ts';

export const parseAvro: ParseSchema = (source) => new AvroSchema(source);

const sized = new Output();

class AvroSchema implements Schema {
  readonly text: string;
  readonly usedLength: number;
  readonly #type: AvroType;
  /** This is made at once, since making it later would keep all the references' types alive. */
  readonly #normalizedText: string;

  constructor({ text, references }: SchemaSource) {
    const parser = new Parser();
    // Two references may name two types of one schema.
    const parsedTexts = new Set<string>();
    for (const reference of references) {
      try {
        if (!parsedTexts.has(reference.text)) parser.parse(reference.text);
        parsedTexts.add(reference.text);
      } catch (error) {
        if (!(error instanceof HighwaterError)) throw error;
        throw invalidSchema(
          `The reference ${shorten(JSON.stringify(reference.name))} is at fault. ${error.message}`,
        );
      }
    }
    const referenced = new Map(parser.named);
    this.#type = parser.parse(text);
    encodeDefaults([...parser.named.values()].filter((type) => type.kind === 'record'));
    this.text = renderSchema(this.#type, 'stored', new Map(referenced));
    this.#normalizedText = renderSchema(this.#type, 'normalized', new Map(referenced));
    this.usedLength = 0;
    for (const type of typesIn(this.#type))
      if (isNamed(type) && referenced.has(type.name))
        this.usedLength += renderDefinition(type, 'stored', parser.named).length;
  }

  normalizedText(): string {
    return this.#normalizedText;
  }

  whyCannotRead(writer: this, forJson = false): string[] {
    return whyCannotRead(this.#type, writer.#type, forJson);
  }

  encode(json: Buffer): Buffer {
    const encoded = encodeValue(this.#type, parseExactJson(json));
    checkValue(this.#type, encoded);
    return this.#type.kind === 'bytes' ? encoded.subarray(new Input(encoded).skipSized()) : encoded;
  }

  check(payload: Buffer): void {
    checkValue(this.#type, this.#encodingOf(payload));
  }

  decode(payload: Buffer): Buffer {
    return decodeValue(this.#type, this.#encodingOf(payload));
  }

  /** If the whole schema is `bytes`, Confluent's serializers leave out the length. */
  #encodingOf(payload: Buffer): Buffer {
    return this.#type.kind === 'bytes' ? sized.collect(() => sized.addSized(payload)) : payload;
  }
}
