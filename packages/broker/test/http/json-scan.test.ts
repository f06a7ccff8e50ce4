import { MAX_JSON_DEPTH } from '@highwater/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { scanValue, skipSpace } from '../../src/http/json/scan.ts';
import { SteppedScan } from '../../src/http/json/scan-in-steps.ts';
import { parseJsonWrite } from '../../src/http/records/parse-json.ts';
import { KeyField, parseNdjsonWrite } from '../../src/http/records/parse-ndjson.ts';

const RUNS = { seed: 20_260_101, numRuns: 4000 };
const PIECES = [
  ...'{}[]",:\\/-+.eE019 \t\r\n\0\x1f\x7f\u00a0é😀ubtx',
  'true',
  'false',
  'null',
  '\\u00',
  '"a"',
  '"a":',
];
const piece = fc.constantFrom(...PIECES);

const document = fc
  .tuple(fc.jsonValue({ maxDepth: 4, stringUnit: 'binary' }), fc.constantFrom('', ' ', '\t', '\r\n'))
  .map(([value, indent]) => JSON.stringify(value, null, indent));

/** Valid texts with a small edit, which puts many just on either side of the grammar. */
function edited(texts) {
  return fc
    .tuple(texts, fc.nat(), fc.nat(2), fc.oneof(piece, fc.constant('')))
    .map(([text, seed, removed, added]) => {
      const at = seed % (text.length + 1);
      return Buffer.from(text.slice(0, at) + added + text.slice(at + removed));
    });
}

function scans(bytes) {
  const end = scanValue(bytes, skipSpace(bytes, 0));
  return end >= 0 && skipSpace(bytes, end) === bytes.length;
}

function parses(bytes) {
  try {
    JSON.parse(bytes.toString());
    return true;
  } catch {
    return false;
  }
}

test.each([
  ['edited documents', edited(document)],
  ['runs of tokens', fc.array(piece, { maxLength: 5 }).map((pieces) => Buffer.from(pieces.join('')))],
  [
    'runs of number parts',
    fc.string({ unit: fc.constantFrom(...'-+.eE0019'), maxLength: 6 }).map(Buffer.from),
  ],
])('the scanner accepts what JSON.parse accepts, among %s', (_name, texts) => {
  const verdicts = new Set();
  fc.assert(
    fc.property(texts, (bytes) => {
      verdicts.add(parses(bytes));
      return scans(bytes) === parses(bytes);
    }),
    RUNS,
  );
  expect(verdicts.size).toBe(2);
});

test('nesting is accepted up to the limit, and refused past it without recursion', () => {
  const nested = (depth) => Buffer.from(`${'[{"a":'.repeat(depth / 2)}1${'}]'.repeat(depth / 2)}`);
  expect(scans(nested(MAX_JSON_DEPTH))).toBe(true);
  expect(scans(Buffer.from(`[${nested(MAX_JSON_DEPTH)}]`))).toBe(false);
  expect(scans(nested(2_000_000))).toBe(false);
});

test('a write that is accepted is JSON, and its records are those that JSON.parse finds', () => {
  const bodies = fc
    .array(fc.tuple(fc.string(), document), { minLength: 1, maxLength: 3 })
    .map((pairs) => pairs.map(([key, value]) => `{"key": ${JSON.stringify(key)} , "value" :${value} }`))
    .map((records) => `{ "records":[ ${records.join(' ,\n')}]}`);
  let accepted = 0;
  fc.assert(
    fc.property(edited(bodies), (body) => {
      let records = [];
      try {
        ({ records } = parseJsonWrite(body, 0));
      } catch (error) {
        expect(error.message).toMatch(/line \d+, column \d+/);
        return;
      }
      accepted++;
      const found = records.map(({ key, value }) => [key?.toString(), JSON.parse(value ?? 'null')]);
      expect(found).toEqual(JSON.parse(body).records.map(({ key, value }) => [key ?? undefined, value]));
    }),
    RUNS,
  );
  expect(accepted).toBeGreaterThan(RUNS.numRuns / 10);
});

test('finding a key leaves no part of its line unchecked', () => {
  const keyField = new KeyField('a.b');
  const lines = fc
    .tuple(fc.json({ maxDepth: 2 }), fc.oneof(fc.string(), fc.nat(), fc.boolean()))
    .map(([other, key]) => `{"x":${other}, "a": {"y":${other},"b":${JSON.stringify(key)} ,"z":0},"b":1}`);
  fc.assert(
    fc.property(edited(lines), (line) => {
      fc.pre(!/[\r\n]/.test(line));
      const key = parses(line) ? JSON.parse(line).a?.b : undefined;
      const parse = () => parseNdjsonWrite(line, 0, keyField).records[0].key.toString();
      if (key === undefined || typeof key === 'object') expect(parse).toThrow(/line 1/);
      else expect(typeof key === 'string' ? parse() : JSON.parse(parse())).toBe(key);
    }),
    RUNS,
  );
});

test('a scan in steps of any size agrees with the scan of a whole value', () => {
  const nested = (depth) => Buffer.from('['.repeat(depth) + ']'.repeat(depth));
  const texts = fc.oneof(
    edited(document),
    fc.array(piece, { maxLength: 5 }).map((pieces) => Buffer.from(pieces.join(''))),
    fc.constantFrom(MAX_JSON_DEPTH, MAX_JSON_DEPTH + 1).map(nested),
  );
  fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 20 }), (bytes, stepBytes) => {
      const scan = new SteppedScan(bytes);
      let verdict = scan.step(stepBytes);
      while (verdict === undefined) verdict = scan.step(stepBytes);
      return verdict === (scanValue(bytes, 0) === bytes.length);
    }),
    RUNS,
  );
});

test('text and whole numbers are read as JSON.parse reads them', () => {
  const texts = fc.array(fc.oneof(piece, fc.constantFrom('\b', '\f'))).map((pieces) => pieces.join(''));
  fc.assert(
    fc.property(texts, fc.maxSafeInteger(), fc.boolean(), (text, timestamp, escapesSlashes) => {
      fc.pre(text.isWellFormed());
      const json = JSON.stringify({ records: [{ value: text, valueFormat: 'text', timestamp }] });
      const body = Buffer.from(escapesSlashes ? json.replaceAll('/', '\\/') : json);
      const [{ value, timestampMs }] = parseJsonWrite(body, 0).records;
      expect([value.toString(), timestampMs]).toEqual([text, timestamp]);
    }),
    { ...RUNS, numRuns: 500 },
  );
});
