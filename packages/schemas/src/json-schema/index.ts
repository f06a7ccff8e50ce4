import { parseExactJson, sortKeys, stringifyExactJson } from '../exact-json.ts';
import { InvalidValue, invalidSchema, type ParseSchema, type Schema } from '../format.ts';
import { Comparison } from './compatibility/comparison.ts';
import { Documents, refusal } from './documents.ts';
import { faultOf } from './faults.ts';
import { readGraph } from './read-graph.ts';
import type { Subschema } from './subschema.ts';
import { Validator } from './validator.ts';

export const parseJsonSchema: ParseSchema = ({ text, references }) => {
  const json = parseDocument('#', text);
  const others = new Map(references.map(({ name, text }) => [name, parseDocument(`${name}#`, text)]));
  try {
    const documents = new Documents(json, others);
    const root = readGraph(documents);
    const referencedLength = references.reduce((sum, { text }) => sum + text.length, 0);
    return new JsonSchema(json, root, documents.usedLength(referencedLength));
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    throw invalidSchema('The JSON schema has too long a chain of references, or too many parts in one place');
  }
};

function parseDocument(place: string, text: string): unknown {
  try {
    return parseExactJson(Buffer.from(text));
  } catch (error) {
    throw error instanceof InvalidValue ? refusal(place, error.message.replace(/^value /, '')) : error;
  }
}

class JsonSchema implements Schema {
  readonly text: string;
  readonly usedLength: number;
  readonly #root: Subschema;
  readonly #validator: Validator;

  constructor(json: unknown, root: Subschema, usedLength: number) {
    this.usedLength = usedLength;
    this.text = stringifyExactJson(json);
    this.#root = root;
    this.#validator = new Validator(root);
  }

  normalizedText(): string {
    return stringifyExactJson(sortKeys(parseExactJson(Buffer.from(this.text))));
  }

  whyCannotRead(writer: this): string[] {
    return new Comparison([this.#validator, writer.#validator]).run(this.#root, writer.#root);
  }

  encode(json: Buffer): Buffer {
    this.check(json);
    return json;
  }

  check(payload: Buffer): void {
    try {
      const value = this.#validator.read(payload);
      const errors = this.#validator.errorsOf(value);
      if (!errors) return;
      const { path, text } = faultOf(this.#validator, value, errors);
      throw new InvalidValue(path, text);
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      throw new InvalidValue(
        [],
        'nests too deeply, or has too long a string, to be checked against this schema',
      );
    }
  }

  decode(payload: Buffer): Buffer {
    return payload;
  }
}
