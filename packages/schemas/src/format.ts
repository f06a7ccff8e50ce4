// What Avro, JSON Schema and Protobuf each provide. This code runs on a worker thread that is ended if it takes too
// long, and so it may be synchronous.

import { HighwaterError } from '@highwater/protocol/portable';
import type { SchemaSource } from './source.ts';

/** Parses a schema, or throws `invalidSchema`. */
export type ParseSchema = (source: SchemaSource) => Schema;

/** A _payload_ is what follows the magic byte and the schema's id in the registry's wire format. */
export interface Schema {
  /** The text that the registry stores and returns. Texts that differ only in layout give the same one. */
  readonly text: string;
  /** Like `text`, and also the same for texts that differ only in an order that has no meaning. */
  normalizedText(): string;
  /** For Protobuf: the file's descriptor, in base64. */
  serializedText?(): string;
  /** For a format that keeps only those parts of the references that it uses: about the length of their text. */
  readonly usedLength?: number;

  /**
   * Says why this schema cannot read all that was written with `writer`, which is of the same type. Each reason names
   * its place in the schema. There are none if the two are compatible. With `forJson`, a field must also keep the
   * meaning of its JSON, since JSON names no version.
   */
  whyCannotRead(writer: this, forJson?: boolean): string[];

  /** Turns UTF-8 JSON into a payload, or throws `InvalidValue`. It may return the same buffer. */
  encode(json: Buffer): Buffer;
  /** Throws `InvalidValue` unless the whole payload is one value of this schema. */
  check(payload: Buffer): void;
  /** Turns a payload into JSON that `encode` takes, or throws `InvalidValue`. */
  decode(payload: Buffer): string | Buffer;
}

/** Ends the reason for a change that only `forJson` refuses. */
export const JSON_CHANGES = "so an HTTP client's JSON would mean other bytes. Add a new field instead";

export function invalidSchema(message: string): HighwaterError {
  return new HighwaterError('INVALID_SCHEMA', message);
}

const MAX_PATH_LENGTH = 200;

/** A value that does not fit its schema. The message reads as `value.items[2].price must be a number`. */
export class InvalidValue extends Error {
  /** `path` leads from the value to the field at fault, and `fault` continues a sentence about that field. */
  constructor(path: readonly (string | number)[], fault: string) {
    const field = path.map(renderStep).join('');
    super(`value${field.length > MAX_PATH_LENGTH ? `${field.slice(0, MAX_PATH_LENGTH)}…` : field} ${fault}`);
  }
}

function renderStep(step: string | number): string {
  return typeof step === 'string' && /^[A-Za-z_$][\w$]*$/.test(step)
    ? `.${step}`
    : `[${JSON.stringify(step)}]`;
}
