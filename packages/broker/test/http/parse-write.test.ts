import { gzipSync } from 'node:zlib';
import { MAX_HEADERS_PER_WRITE, MAX_JSON_DEPTH, MAX_RECORDS_PER_WRITE } from '@highwater/protocol';
import { describe, expect, test } from 'vitest';
import { parseJsonWrite } from '../../src/http/records/parse-json.ts';
import { KeyField, parseNdjsonWrite } from '../../src/http/records/parse-ndjson.ts';

const NOW_MS = 1234;
const json = (body) => parseJsonWrite(Buffer.from(body), NOW_MS).records;
const record = (text) => json(`{"records":[${text}]}`)[0];
const ndjson = (body, keyField) =>
  parseNdjsonWrite(Buffer.from(body), NOW_MS, keyField && new KeyField(keyField)).records;
const values = (records) => records.map(({ value }) => value?.toString() ?? null);
const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

describe('a JSON write', () => {
  test.each(['12345678901234567890', '1.0', '1e400', '"\\u0041\\/"', '{ "b":1,  "a":2, "b":3 }', '"null"'])(
    'stores the value %s as it is written',
    (value) => expect(record(`{"value":  ${value} }`).value.toString()).toBe(value),
  );

  test('takes keys and values as views of the body', () => {
    const body = Buffer.from('{"records":[{"key":"k","value":[1]}]}');
    const [{ key, value }] = parseJsonWrite(body, NOW_MS).records;
    body.fill('#');
    expect(`${key} ${value}`).toBe('# ###');
  });

  test('carries nothing from one record to the next', () => {
    const full = `{"key":"AA==","keyFormat":"base64","value":"é\\n","valueFormat":"text","partition":2,"timestamp":5,"headers":{"a":"b"}}`;
    expect(json(`\ufeff{"records":[${full},{"value":"x"}]}\r\n`)).toEqual([
      {
        key: Buffer.of(0),
        value: Buffer.from('é\n'),
        headers: [{ key: Buffer.from('a'), value: Buffer.from('b') }],
        timestampMs: 5,
        partition: 2,
      },
      { key: null, value: Buffer.from('"x"'), headers: [], timestampMs: NOW_MS, partition: undefined },
    ]);
  });

  test('reads escaped field names, and treats header names as text', () => {
    const { value, headers } = record('{"v\\u0061lue":1,"headers":{"__proto__":"x","n":null}}');
    expect(`${value}`).toBe('1');
    expect(headers.map((header) => `${header.key}=${header.value}`)).toEqual(['__proto__=x', 'n=null']);
  });

  test.each([
    '2030-01-31T12:00:00Z',
    '2030-01-31t12:00z',
    '2030-01-31 13:30:00.000400+01:30',
    '2030-01-31T07:00:00,0-0500',
    '2030-01-31T14:00:00+02',
  ])('reads the time %s', (time) => {
    expect(record(`{"value":1,"timestamp":"${time}"}`).timestampMs).toBe(Date.UTC(2030, 0, 31, 12));
  });

  test.each([
    ['{"vaule":1}', 'In records[0], at line 1, column 14: unknown field "vaule". Use value, key,'],
    ['{"value":1,"v\\u0061lue":2}', 'the field "value" appears twice'],
    ['{"key":"k"}', 'the record has no "value"'],
    [
      '{"value":1},\n{"value":{"é":01}}',
      'In records[1].value, at line 2, column 16: expected "," or "}", but found "1"',
    ],
    ['{"value":1},', 'In records[1], at line 1, column 25: expected an object, but found "]"'],
    ['{"value":“a”}', 'expected a JSON value, but found "“" (U+201C)'],
    ['{"value":"a\tb"}', 'control characters must be escaped'],
    [`{"value":${nested(MAX_JSON_DEPTH + 1)}}`, 'at most 128 levels of nesting'],
    [
      '{"value":1,"key":7}',
      'In records[0].key, at line 1, column 30: expected a string or null, but found a number',
    ],
    ['{"value":1,"key":"\\ud800"}', 'lone surrogate'],
    ['{"value":"\\udc00","valueFormat":"text"}', 'lone surrogate'],
    ['{"value":1,"headers":{"\\ud800":""}}', 'lone surrogate'],
    ['{"value":{},"valueFormat":"text"}', 'expected a string or null, but found an object'],
    ['{"value":"","valueFormat":"hex"}', 'expected "json", "text" or "base64", but found "hex"'],
    ...['AA', 'AB==', 'A A==', '-_-_', 'AA==AA=='].map((text) => [
      `{"value":"${text}","valueFormat":"base64"}`,
      'this is not base64',
    ]),
    ['{"value":1,"partition":1.5}', 'expected a whole number'],
    ['{"value":1,"partition":"1"}', 'expected a whole number, but found a string'],
    ...['2030-01-31T12:00:00', '2030-02-30T12:00:00Z', '2030-01-31T12:61Z', 'today'].map((time) => [
      `{"value":1,"timestamp":"${time}"}`,
      'ISO 8601 with a zone',
    ]),
    ['{"value":1,"headers":[{"key":null,"value":""}]}', 'In records[0].headers[0]'],
    ['{"value":1,"headers":{"n":1}}', 'In records[0].headers.n'],
    ['', 'the body holds no records'],
  ])('refuses the record %s', (text, message) => expect(() => record(text)).toThrow(message));

  test.each(['', '[{"value":1}]', '{"value":1}', '{"records":[{"value":1}]}\n{}'])(
    'is told its shape when it is %j',
    (body) => expect(() => json(body)).toThrow('Send {"records":[{"value":…}]}'),
  );

  test('has a bounded number of records and headers', () => {
    const many = (count, text) => Array(count).fill(text).join();
    expect(json(`{"records":[${many(MAX_RECORDS_PER_WRITE, '{"value":1}')}]}`)).toHaveLength(100_000);
    expect(() => record(many(MAX_RECORDS_PER_WRITE + 1, '{"value":1}'))).toThrow('at most 100000 records');
    expect(() => record(`{"value":1,"headers":{${many(MAX_HEADERS_PER_WRITE + 1, '"":""')}}}`)).toThrow(
      'at most 200000 headers',
    );
  });
});

describe('an NDJSON write', () => {
  test.each([
    ['a clean file', '{"a": "é"}\n1.0\nnull\n'],
    ['no final newline', '{"a": "é"}\n1.0\nnull'],
    ['CRLF and a BOM', '\ufeff{"a": "é"}\r\n1.0\r\nnull\r\n'],
    ['CR alone', '{"a": "é"}\r1.0\rnull\r'],
    ['blank lines and padding', '\ufeff\n \t{"a": "é"} \n\r\n  \n1.0\t\n null\n\n'],
    ['joined files', '\ufeff{"a": "é"}\n\ufeff1.0\nnull\n'],
  ])('stores the same bytes from %s', (_name, body) => {
    expect(values(ndjson(body))).toEqual(['{"a": "é"}', '1.0', null]);
  });

  test('takes keys from a nested member', () => {
    const body = '{"b":0,"a":{"b":"x\\u00e9"}}\n{"\\u0061":{"c":{"b":0},"b":1.50}}\n{"a":{"b":true},"z":[]}';
    const records = ndjson(body, 'a.b');
    expect(records.map(({ key }) => `${key}`)).toEqual(['xé', '1.50', 'true']);
    expect(values(records)).toEqual(body.split('\n'));
  });

  test('names a record by its line, blank lines counted', () => {
    expect(parseNdjsonWrite(Buffer.from('\n1\n\n2\n'), NOW_MS).locate(1)).toBe('At line 4');
  });

  test('allows the same depth with and without a key', () => {
    const line = (depth) => `{"a":{"b":1,"c":${nested(depth - 2)}}}`;
    for (const keyField of [undefined, 'a.b']) {
      expect(ndjson(line(MAX_JSON_DEPTH), keyField)).toHaveLength(1);
      expect(() => ndjson(line(MAX_JSON_DEPTH + 1), keyField)).toThrow('levels of nesting');
    }
  });

  test.each([
    ['1\n\n{"a":}\n', undefined, 'At line 3, column 6: expected a JSON value, but found "}"'],
    ['{"a":1}{"a":2}', undefined, '--data-binary'],
    ['{\n  "a": 1\n}\n', undefined, 'each value whole on one line'],
    ['\r\n\n', undefined, 'no records'],
    ['{"a":1}\n{"b":1}', 'a', 'At line 2, column 1: the value lacks the keyField "a"'],
    ['{"a":1}', 'a.b', 'lacks the keyField'],
    ['{"a":1}', '__proto__', 'lacks the keyField'],
    ['{"a":1}\n{"a":null}', 'a', 'In a, at line 2, column 6: expected a string, a number or a boolean'],
    ['{"a":[]}', 'a', 'but found an array'],
    ['{"a":1,"a":2}', 'a', 'appears twice'],
    ['{"a":1}', 'a..b', 'member names joined by dots'],
  ])('refuses %j with keyField %s', (body, keyField, message) => {
    expect(() => ndjson(body, keyField)).toThrow(message);
  });

  test('has a bounded number of records', () => {
    expect(() => ndjson('1\n'.repeat(MAX_RECORDS_PER_WRITE + 1))).toThrow('at most 100000 records');
  });
});

test.each([
  ['UTF-16LE', Buffer.from('\ufeff{}', 'utf16le'), 'UTF-16'],
  ['UTF-16BE', Buffer.from('\ufeff{}', 'utf16le').swap16(), 'UTF-16'],
  ['UTF-16 with no BOM', Buffer.from('{}', 'utf16le'), 'UTF-16'],
  ['Latin-1', Buffer.from('1\n"café"', 'latin1'), 'not valid UTF-8 at line 2, column 5'],
  ['gzip', gzipSync('{}'), 'gzip'],
  ['gzip with no header', gzipSync('{}'), 'Content-Encoding: gzip'],
])('a body in %s is told the cause', (_name, body, message) => {
  expect(() => json(body)).toThrow(message);
  expect(() => ndjson(body)).toThrow(message);
});
