import { MAX_JSON_DEPTH, MAX_RECORDS_PER_WRITE, NO_HEADERS, type RecordHeader } from '@highwater/protocol';
import type { RecordToWrite } from '../../core/api.ts';
import { checkEncoding, LINE_FEED, withoutByteOrderMark } from '../json/body-text.ts';
import { JsonReader, Names } from '../json/reader.ts';
import { isNullAt, isSpace } from '../json/scan.ts';
import { invalidRequest, quote } from '../wording.ts';
import { type Delay, delayHeader } from './delays.ts';
import { type ParsedWrite, tooMany } from './parsed-write.ts';

const CARRIAGE_RETURN = 0x0d;
const LOST_NEWLINES_HINT =
  ' NDJSON has one value a line. curl -d removes the newlines from a file: use --data-binary.';

/** The member of each value that is its record's key. */
export class KeyField {
  readonly #text: string;
  readonly #steps: Names<string>[];

  constructor(text: string) {
    const names = text.split('.');
    if (names.includes('') || names.length > MAX_JSON_DEPTH)
      throw invalidRequest(
        `keyField is ${quote(text)}. Use 1 to ${MAX_JSON_DEPTH} member names joined by dots, such as user.id.`,
      );
    this.#text = text;
    this.#steps = names.map((name) => new Names([name]));
  }

  /** Moves past a whole value, and returns its key. */
  read(json: JsonReader): Buffer {
    const start = json.at;
    const key = this.#find(json, 0);
    if (key === undefined) throw json.refuse(`the value lacks the keyField ${quote(this.#text)}.`, start);
    return key;
  }

  #find(json: JsonReader, depth: number): Buffer | undefined {
    const step = this.#steps[depth];
    if (step === undefined) return readKey(json);
    let key: Buffer | undefined;
    if (json.typeAt() !== 'object') json.skip(depth);
    else
      json.member(step, () => {
        key = this.#find(json, depth + 1);
      });
    return key;
  }
}

function readKey(json: JsonReader): Buffer {
  const type = json.typeAt();
  if (type === 'string') return json.utf8At(json.at, json.skip());
  if (type === 'number' || type === 'boolean') return json.bytes.subarray(json.at, json.skip());
  throw json.wrongType('a string, a number or a boolean as the keyField');
}

/** Reads one value a line. Each value is a view of the body, without the white space around it. */
export function parseNdjsonWrite(
  body: Buffer,
  nowMs: number,
  keyField?: KeyField,
  delay?: Delay,
): ParsedWrite {
  checkEncoding(body);
  // All records share the header, so it is not counted as memory of each.
  const headers = delay ? [delayHeader(delay, nowMs)] : NO_HEADERS;
  const lineBreak = body.includes(LINE_FEED) ? LINE_FEED : CARRIAGE_RETURN;
  const records: RecordToWrite[] = [];
  const lines: number[] = [];
  for (let at = 0, start = 0, line = 1; at < body.length; at++) {
    const byte = body[at] as number;
    if (byte === lineBreak) {
      start = at + 1;
      line++;
    } else if (!isSpace(byte)) {
      const lineEnd = body.indexOf(lineBreak, at);
      let end = lineEnd === -1 ? body.length : lineEnd;
      while (isSpace(body[end - 1] as number)) end--;
      at = end - 1;
      // Files that were joined have a byte order mark at the start of each.
      const json = new JsonReader(withoutByteOrderMark(body.subarray(start, end)), line);
      if (json.atEnd) continue;
      if (records.length === MAX_RECORDS_PER_WRITE) throw tooMany(MAX_RECORDS_PER_WRITE, 'records');
      records.push(readLine(json, nowMs, keyField, headers));
      lines.push(line);
    }
  }
  if (records.length === 0) throw invalidRequest('The body holds no records. Send one JSON value a line.');
  return { records, headerCount: 0, locate: (recordIndex) => `At line ${lines[recordIndex]}` };
}

function readLine(
  json: JsonReader,
  timestampMs: number,
  keyField: KeyField | undefined,
  headers: readonly RecordHeader[],
): RecordToWrite {
  const { bytes, at: start } = json;
  const key = keyField?.read(json) ?? null;
  if (keyField === undefined) json.skip();
  json.finish(json.typeAt() === undefined ? '' : LOST_NEWLINES_HINT);
  const value = isNullAt(bytes, start) ? null : start === 0 ? bytes : bytes.subarray(start);
  return { key, value, headers, timestampMs, partition: undefined };
}
