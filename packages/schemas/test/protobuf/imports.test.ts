import { describe, expect, test } from 'vitest';
import { RequestWriter } from '../../src/engine/messages.ts';
import { compile } from '../../src/protobuf/language/compile.ts';
import { layOut } from '../../src/protobuf/values/layout.ts';
import { parse, proto2, proto3 } from './support.ts';

const roundTrip = (schema, json: string) => schema.decode(schema.encode(Buffer.from(json)));

describe('a file that several schemas import', () => {
  test('is compiled and laid out once', () => {
    const common = {
      name: 'common.proto',
      text: proto3('import "google/type/date.proto"; message C { google.type.Date d = 1; }'),
    };
    const other = { name: 'other.proto', text: proto3('message O {}') };
    const a = compile(proto3('import "common.proto"; message A { C c = 1; }'), [common]);
    const b = compile(proto3('import "other.proto"; import "common.proto"; message B { C c = 1; }'), [
      other,
      common,
    ]);
    expect(a.registry.getMessage('C')).toBe(b.registry.getMessage('C'));
    expect(layOut(a.registry).get('C')).toBe(layOut(b.registry).get('C'));
  });

  test("uses each schema's own version of what it imports", () => {
    const schemas = ['x', 'y', 'x'].map((name) =>
      parse(proto3('import "common.proto"; message A { C c = 1; }'), {
        'base.proto': proto3(`message Base { int32 ${name} = 1; }`),
        'common.proto': proto3('import "base.proto"; message C { Base b = 1; }'),
      }),
    );
    expect(schemas.map((schema) => roundTrip(schema, '{"c":{"b":{}}}'))).toEqual(
      ['x', 'y', 'x'].map((name) => `{"c":{"b":{"${name}":0}}}`),
    );
  });

  test('has only the extensions of the schema at hand', () => {
    const [before, extending, after] = ['', 'extend Inner { optional int32 e = 1; }', ''].map((more) =>
      parse(proto2(`import "common.proto"; message A { optional Outer o = 1; } ${more}`), {
        'common.proto': proto2(
          'message Outer { optional Inner i = 1; } message Inner { extensions 1 to 9; }',
        ),
      }),
    );
    const json = '{"o":{"i":{"[e]":1}}}';
    expect(roundTrip(extending, json)).toBe(json);
    for (const schema of [before, after])
      expect(() => roundTrip(schema, json)).toThrow('is not a field of Inner');
  });

  test('still clashes with a name that its importer declares', () => {
    const references = { 'common.proto': proto3('message C {}') };
    const first = parse(proto3('import "common.proto"; message A { C c = 1; }'), references);
    expect(() => parse(proto3('import "common.proto"; message C {}'), references)).toThrow(
      'C is also declared in common.proto',
    );
    expect(roundTrip(first, '{"c":{}}')).toBe('{"c":{}}');
  });

  test('is visited once, though 2^60 paths lead to it', () => {
    const importsBelow = (count: number) =>
      Array.from({ length: count }, (_, index) => `import "f${index}";`).join(' ');
    const references = Object.fromEntries(
      Array.from({ length: 61 }, (_, index) => [
        `f${index}`,
        proto3(`${importsBelow(index)} message M${index} {}`),
      ]),
    );
    const schema = parse(proto3('import "f60"; message A { M60 m = 1; }'), references);
    expect(roundTrip(schema, '{"m":{}}')).toBe('{"m":{}}');
  });
});

describe("an executor's room for schemas", () => {
  const { text } = parse(proto3('import "base.proto";'), { 'base.proto': proto3('') });
  const large = text.padEnd(500_000);
  const withBase = (base: string, name = 'common.proto') => [
    { name: 'base.proto', text: base },
    { name, text: large },
  ];

  /** Loads 40 schemas, and counts the schemas that were dropped meanwhile. */
  function countDropped(
    referencesOf: (id: number) => object[],
    type = 'PROTOBUF',
    requests = new RequestWriter(),
  ) {
    return Array.from({ length: 40 }, (_, id) => {
      const schemas = [{ id, source: { type, text: '', references: referencesOf(id) } }];
      return requests.write([{ kind: 'check', schemas, values: [], maxOutputBytes: 0 }]).unload;
    }).flat().length;
  }

  test('counts a shared file once, whatever else its importers refer to', () => {
    expect(countDropped((id) => [{ name: `own${id}.proto`, text: '' }, ...withBase('')])).toBe(0);
  });

  test('counts each copy that has to be compiled', () => {
    expect(countDropped((id) => withBase(`// ${id}`))).toBe(26);
    expect(countDropped((id) => withBase('', `${id}.proto`))).toBe(26);
    expect(countDropped(() => withBase(''), 'AVRO')).toBe(24);
  });

  test("frees a file's room with its last importer", () => {
    const requests = new RequestWriter();
    countDropped((id) => withBase('', `${id >> 1}.proto`), 'PROTOBUF', requests);
    const kept = 40 - countDropped((id) => withBase('', `${id >> 1}.proto`));
    expect(countDropped(() => withBase(''), 'AVRO', requests)).toBe(kept + 24);
  });
});
