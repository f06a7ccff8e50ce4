import {
  type Format,
  MAX_HEADERS_PER_WRITE,
  MAX_RECORDS_PER_WRITE,
  NO_HEADERS,
  type RecordHeader,
  TEXT_FORMATS,
  TIME_FORMS,
  VALUE_FORMATS,
} from '@highwater/protocol';
import { Header, RecordIn, WriteBody } from '@highwater/protocol/http';
import type { RecordToWrite } from '../../core/api.ts';
import { JsonReader, Names } from '../json/reader.ts';
import { quote } from '../wording.ts';
import { delayHeader, isDelayHeader, whyBadDelay, whyBadDelayHeader } from './delays.ts';
import { parseIsoTime } from './iso-time.ts';
import { type ParsedWrite, tooMany } from './parsed-write.ts';

const BODY_FIELDS = Names.of(WriteBody);
const RECORD_FIELDS = Names.of(RecordIn);
const HEADER_FIELDS = Names.of(Header);
const TEXT_FORMAT_NAMES = new Names(TEXT_FORMATS);
const VALUE_FORMAT_NAMES = new Names(VALUE_FORMATS);

const SHAPE_HINT = ' Send {"records":[{"value":…}]}, or one value a line as application/x-ndjson.';

/** Reads `{"records":[…]}`. Keys and values are views of the body wherever it holds their very bytes. */
export function parseJsonWrite(body: Buffer, nowMs: number): ParsedWrite {
  const json = JsonReader.ofBody(body);
  const write = new JsonWrite(json, nowMs);
  json.body(BODY_FIELDS, () => write.readRecords(), SHAPE_HINT);
  if (write.records.length === 0) throw json.refuse(`the body holds no records.${SHAPE_HINT}`, 0);
  return write;
}

/** A key or a value. Its format may follow it, so it is decoded when its object ends. */
class Payload {
  readonly #name: string;
  #start = -1;
  #end = -1;
  format: Format = 'text';

  constructor(name: string) {
    this.#name = name;
  }

  get missing(): boolean {
    return this.#start === -1;
  }

  reset(format: Format): void {
    this.#start = -1;
    this.format = format;
  }

  pass(json: JsonReader): void {
    this.#start = json.at;
    this.#end = json.skip();
  }

  decode(json: JsonReader): Buffer | null {
    const type = this.missing ? 'null' : json.typeAt(this.#start);
    if (type === 'null') return null;
    if (this.format === 'json') return json.bytes.subarray(this.#start, this.#end);
    json.path.push(this.#name);
    if (type !== 'string') throw json.wrongType('a string or null', this.#start);
    const bytes = this.format === 'text' ? json.utf8At(this.#start, this.#end) : this.#fromBase64(json);
    json.path.pop();
    return bytes;
  }

  #fromBase64(json: JsonReader): Buffer {
    const text = json.stringAt(this.#start, this.#end);
    const bytes = Buffer.from(text, 'base64');
    // Node skips what it cannot decode, so only a round trip shows that the text is valid.
    if (bytes.toString('base64') === text) return bytes;
    throw json.refuse('this is not base64. Use A-Z, a-z, 0-9, "+" and "/", padded with "=".', this.#start);
  }
}

/** Reads the records of a JSON body, for a plain write or a transaction. */
export class JsonWrite implements ParsedWrite {
  readonly records: RecordToWrite[] = [];
  headerCount = 0;
  readonly #json: JsonReader;
  readonly #nowMs: number;
  readonly #topics: string[] | undefined;
  /** The last topic's JSON. Most records name the same topic as the one before, which is then not decoded again. */
  #lastTopic: Buffer = Buffer.alloc(0);

  // These fields hold the record that is being read.
  readonly #key = new Payload('key');
  readonly #value = new Payload('value');
  #headers = NO_HEADERS;
  #partition: number | undefined;
  #timestampMs = 0;
  #delayMs: number | undefined;
  #deliverAt: number | undefined;

  /** With `topics`, each record must name its topic, which is added there. */
  constructor(json: JsonReader, nowMs: number, topics?: string[]) {
    this.#topics = topics;
    this.#json = json;
    this.#nowMs = nowMs;
  }

  locate(recordIndex: number): string {
    return `In records[${recordIndex}]`;
  }

  readRecords(): void {
    this.#json.elements(() => this.#readRecord());
  }

  #readRecord(): void {
    if (this.records.length === MAX_RECORDS_PER_WRITE) throw tooMany(MAX_RECORDS_PER_WRITE, 'records');
    const json = this.#json;
    const start = json.at;
    this.#key.reset('text');
    this.#value.reset('json');
    this.#headers = NO_HEADERS;
    this.#partition = undefined;
    this.#timestampMs = this.#nowMs;
    this.#delayMs = undefined;
    this.#deliverAt = undefined;
    json.fields(RECORD_FIELDS, this.#readRecordField);
    if (this.#value.missing)
      throw json.refuse('the record has no "value". For a tombstone, use null.', start);
    if (this.#topics?.length === this.records.length) throw json.refuse('the record has no "topic".', start);
    if (this.#delayMs !== undefined || this.#deliverAt !== undefined) this.#addDelay(start);
    else if (this.#headers.length > 0) this.#checkHeaders(start);
    this.records.push({
      key: this.#key.decode(json),
      value: this.#value.decode(json),
      headers: this.#headers,
      timestampMs: this.#timestampMs,
      partition: this.#partition,
    });
  }

  readonly #readRecordField = (name: keyof typeof RecordIn.properties): void => {
    const json = this.#json;
    if (name === 'value') this.#value.pass(json);
    else if (name === 'key') this.#key.pass(json);
    else if (name === 'valueFormat') this.#value.format = json.choice(VALUE_FORMAT_NAMES);
    else if (name === 'keyFormat') this.#key.format = json.choice(TEXT_FORMAT_NAMES);
    else if (json.skipNull()) return;
    else if (name === 'headers') this.#headers = this.#readHeaders();
    else if (name === 'partition') this.#partition = json.integer();
    else if (name === 'timestamp') this.#timestampMs = this.#readTimestamp();
    else if (name === 'delayMs') this.#delayMs = json.integer();
    else if (name === 'deliverAt') this.#deliverAt = this.#readTimestamp();
    else if (name === 'topic' && this.#topics) this.#topics.push(this.#readTopic(this.#topics.at(-1)));
    else json.skip();
  };

  /** The delay replaces any header of its name, so that a record that was read can be posted with a new one. */
  #addDelay(recordStart: number): void {
    const delay = { delayMs: this.#delayMs, deliverAt: this.#deliverAt };
    const fault = whyBadDelay(delay, this.#nowMs);
    if (fault) throw this.#json.refuse(fault, recordStart);
    this.#countHeader();
    this.#headers = [...this.#headers.filter((one) => !isDelayHeader(one)), delayHeader(delay, this.#nowMs)];
  }

  #checkHeaders(recordStart: number): void {
    for (const header of this.#headers) {
      const fault = whyBadDelayHeader(header);
      if (fault) throw this.#json.refuse(fault, recordStart);
    }
  }

  #countHeader(): void {
    if (++this.headerCount > MAX_HEADERS_PER_WRITE) throw tooMany(MAX_HEADERS_PER_WRITE, 'headers');
  }

  #readTopic(last: string | undefined): string {
    const json = this.#json;
    const { bytes, at: start } = json;
    const known = this.#lastTopic;
    if (json.typeAt() !== 'string') throw json.wrongType('a string');
    const end = json.skip();
    let same = 0;
    while (same < known.length && bytes[start + same] === known[same]) same++;
    if (last !== undefined && same === known.length) return last;
    this.#lastTopic = bytes.subarray(start, end);
    return json.stringAt(start, end);
  }

  #readTimestamp(): number {
    const json = this.#json;
    const start = json.at;
    if (json.typeAt() === 'number') return json.integer();
    if (json.typeAt() !== 'string') throw json.wrongType(TIME_FORMS);
    const text = json.string();
    const timeMs = parseIsoTime(text);
    if (timeMs !== undefined) return timeMs;
    throw json.refuse(
      `expected ${TIME_FORMS}, but found the string ${quote(text)}.`,
      start,
      'INVALID_TIMESTAMP',
    );
  }

  #readHeaders(): RecordHeader[] {
    const json = this.#json;
    const headers: RecordHeader[] = [];
    const add = (header: RecordHeader): void => {
      this.#countHeader();
      headers.push(header);
    };
    if (json.typeAt() === 'array') json.elements(() => add(readListedHeader(json)));
    else if (json.typeAt() === 'object')
      json.members((name) => add({ key: Buffer.from(name), value: readTextOrNull(json) }));
    else throw json.wrongType('a list of {key, value}, or an object');
    return headers;
  }
}

function readTextOrNull(json: JsonReader): Buffer | null {
  if (json.skipNull()) return null;
  if (json.typeAt() !== 'string') throw json.wrongType('a string or null');
  return json.utf8At(json.at, json.skip());
}

function readListedHeader(json: JsonReader): RecordHeader {
  const start = json.at;
  const key = new Payload('key');
  const value = new Payload('value');
  json.fields(HEADER_FIELDS, (name) => {
    if (name === 'key') key.pass(json);
    else if (name === 'value') value.pass(json);
    else (name === 'keyFormat' ? key : value).format = json.choice(TEXT_FORMAT_NAMES);
  });
  const keyBytes = key.decode(json);
  if (keyBytes === null || value.missing)
    throw json.refuse('a header needs a "key", which is a string, and a "value", which may be null.', start);
  return { key: keyBytes, value: value.decode(json) };
}
