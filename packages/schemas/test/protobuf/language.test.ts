import { create, createFileRegistry, fromBinary, type MessageInitShape, toBinary } from '@bufbuild/protobuf';
import { FileDescriptorProtoSchema } from '@bufbuild/protobuf/wkt';
import fc from 'fast-check';
import protobufjs from 'protobufjs';
import { describe, expect, test } from 'vitest';
import { edition, parse, proto2, proto3, SAMPLES } from './support.ts';

const serialized = (text: string) => parse(text).serializedText?.() as string;
const descriptorOf = (text: string) =>
  fromBinary(FileDescriptorProtoSchema, Buffer.from(serialized(text), 'base64'));
const base64 = (file: MessageInitShape<typeof FileDescriptorProtoSchema>) =>
  Buffer.from(toBinary(FileDescriptorProtoSchema, create(FileDescriptorProtoSchema, file))).toString(
    'base64',
  );
const refusal = (message: string) =>
  expect.objectContaining({ code: 'INVALID_SCHEMA', message: expect.stringContaining(message) });

describe('the forms of a Protobuf schema', () => {
  test.each(Object.entries(SAMPLES))('%s has one text, from source or from a descriptor', (_, source) => {
    const { text } = parse(source);
    expect(parse(text).text).toBe(text);
    expect(parse(serialized(source)).text).toBe(text);
    expect(() => protobufjs.parse(text)).not.toThrow();
  });

  test('the text has full names, and messages before enums', () => {
    expect(parse(proto3('package p; enum E{Z=0;} message M{ /* c */ E e=1[json_name="e"];}')).text).toBe(
      'syntax = "proto3";\npackage p;\n\nmessage M {\n  .p.E e = 1;\n}\n\nenum E {\n  Z = 0;\n}\n',
    );
  });

  test('options and defaults keep their exact values', () => {
    const text = parse(serialized(SAMPLES.proto3)).text + parse(serialized(SAMPLES.proto2)).text;
    for (const part of [
      'import public "google/type/money.proto";',
      'option java_package = "com.shop";',
      '(io.confluent.shop.limit) = 9223372036854775807',
      '(io.confluent.shop.labels) = "a", (io.confluent.shop.labels) = "b"',
      '(io.confluent.shop.zero) = 0',
      '(.confluent.field_meta) = { doc: "d" tags: "PII" }',
      String.raw`doc: "a \"b\"\né"`,
      'default = 18446744073709551615',
      String.raw`default = "\000a\"\377"`,
      'default = -15',
    ]) {
      expect(text).toContain(part);
    }
  });

  test('the descriptor has map entries in place, synthetic oneofs and JSON names', () => {
    const [order] = descriptorOf(SAMPLES.proto3).messageType;
    expect(order?.nestedType.map(({ name }) => name)).toEqual([
      'Line',
      'LinesBySkuEntry',
      'Note',
      'FlagsEntry',
    ]);
    expect(order?.oneofDecl.map(({ name }) => name)).toEqual(['payment', '_note']);
    expect(order?.field[0]).toMatchObject({
      jsonName: 'linesBySku',
      typeName: '.io.confluent.shop.Order.LinesBySkuEntry',
    });
  });

  test('a map that is written out as its entry is a map', () => {
    const entry = 'message AEntry { option map_entry = true; string key = 1; M value = 2; }';
    expect(parse(proto3(`message M { repeated AEntry a = 1; ${entry} }`)).text).toBe(
      parse(proto3('message M { map<string, M> a = 1; }')).text,
    );
  });

  test('strings, comments and names that look like syntax are left as they are', () => {
    const note = `"map<a, b> c [d] option e; '#0' // __proto__"`;
    const source = proto2(`option go_package = ${note}; // "
      message __proto__ { optional __proto__ option = 1; optional int32 package = 2; map<bool, E> __proto__X = 3; }
      enum E { __proto__X = 0; constructor = 1; reserved "__proto__"; }`);
    const { text } = parse(source);
    expect(parse(text).text).toBe(text);
    for (const part of [
      'optional .__proto__ option = 1;',
      'optional int32 package = 2;',
      'map<bool, .E> __proto__X = 3;',
      'reserved "__proto__";\n  __proto__X = 0;\n  constructor = 1;',
    ]) {
      expect(text).toContain(part);
    }
    expect(descriptorOf(source).options?.goPackage).toBe(note.slice(1, -1));
  });

  test('a refusal has the line of the source, whatever came before it', () => {
    const before = '/*\n*/ option (a) = {\nb: 1 };\nmessage M { map<bool,\nM> a = 1 [\ndeprecated = true];';
    expect(() => parse(proto3(`${before}\n= }`))).toThrow(refusal('(line 7)'));
  });

  test('the normalized text ignores the order of fields, but not that of messages', () => {
    const normalized = (body: string) => parse(proto3(body)).normalizedText();
    expect(normalized('message A { int32 b = 2; int32 a = 1; }')).toBe(
      normalized('message A { int32 a = 1; int32 b = 2; }'),
    );
    expect(normalized('message A {} message B {}')).not.toBe(normalized('message B {} message A {}'));
  });

  test('any message keeps its text through a descriptor, and its indexes through normalizing', () => {
    const members = [
      (n: number) => `sint64 f_${n} = ${n};`,
      (n: number) => `optional M f_${n} = ${n} [deprecated = true];`,
      (n: number) => `map<string, M> f_${n} = ${n};`,
      (n: number) => `oneof o${n} { bytes f_${n} = ${n}; M g${n} = ${n + 100}; }`,
      (n: number) => `message N${n} { repeated N${n} own = 1; }`,
      (n: number) => `enum E${n} { V${n} = 0; W${n} = -${n}; }`,
      (n: number) => `reserved ${n};`,
    ];
    const member = fc.tuple(fc.integer({ min: 1, max: 99 }), fc.constantFrom(...members));
    const places = (text: string) =>
      descriptorOf(text).messageType[0]?.nestedType.map((type) => type.options?.mapEntry || type.name);
    const body = fc.uniqueArray(member, { selector: ([n]) => n });
    const property = fc.property(body, fc.string({ unit: 'binary' }), (picked, note) => {
      const escaped = Buffer.from(note).toString('hex').replace(/../g, '\\x$&');
      const fields = picked.map(([n, write]) => write(n)).join(' ');
      const source = proto3(`option go_package = "${escaped}"; message M { ${fields} }`);
      const schema = parse(source);
      expect(parse(serialized(source)).text).toBe(schema.text);
      expect(descriptorOf(schema.text).options?.goPackage).toBe(note);
      expect(places(schema.normalizedText())).toEqual(places(source));
      expect(createFileRegistry(descriptorOf(source), () => undefined).getMessage('M')).toBeDefined();
    });
    fc.assert(property, { seed: 16, numRuns: 40 });
  });
});

describe('imports', () => {
  const base = proto3('package lib; message Base {}');
  const user = proto3('import "mid.proto"; message M { lib.Base base = 1; }');

  test('a type is visible through a public import, and not through a plain one', () => {
    const through = (kind: string) => ({
      'base.proto': base,
      'mid.proto': proto3(`import ${kind} "base.proto";`),
    });
    expect(parse(user, through('public')).text).toContain('.lib.Base base = 1;');
    expect(() => parse(user, through(''))).toThrow(refusal('M.base has the type lib.Base'));
  });

  test('a reference may be a descriptor', () => {
    expect(parse(user, { 'mid.proto': serialized(base) }).text).toContain('.lib.Base');
  });

  test('every built-in file can be imported', () => {
    const files = Object.entries({
      'google/protobuf':
        'any api descriptor duration empty field_mask source_context struct timestamp type wrappers',
      'google/type':
        'calendar_period color date datetime dayofweek decimal expr fraction interval latlng localized_text money month ' +
        'phone_number postal_address quaternion timeofday',
      confluent: 'meta type/decimal types/decimal type/variant',
    }).flatMap(([folder, names]) => names.split(' ').map((name) => `${folder}/${name}.proto`));
    expect(descriptorOf(proto3(files.map((name) => `import "${name}";`).join(''))).dependency).toEqual(files);
  });

  test('a circle of imports is refused', () => {
    const importing = (name: string) => proto3(`import "${name}";`);
    expect(() => parse(importing('a'), { a: importing('b'), b: importing('a') })).toThrow(
      refusal('imports itself'),
    );
  });

  test('imports that join again and again take no time', () => {
    const imports = (n: number) =>
      proto3([n - 1, n - 2].map((i) => (i < 0 ? '' : `import public "${i}";`)).join(''));
    const references = Object.fromEntries(Array.from({ length: 100 }, (_, n) => [String(n), imports(n)]));
    expect(parse(imports(100), references).text).toContain('"99"');
  });
});

describe('a wrong Protobuf schema', () => {
  test.each([
    ['', 'empty'],
    ['garbage', 'FileDescriptorProto'],
    ['{"type":"record"}', "illegal token '{' (line 1)"],
    ['syntax = "proto4";', 'the syntax must be'],
    [proto3('\n\nmessage M { int32 a = 1 }'), "';' expected (line 3)"],
    [proto3('/* open'), 'cannot read'],
    [proto3('import "package.json";'), 'no reference has that name'],
    [proto3('message M { int32 a = 1; int32 b = 1; }'), 'duplicate id 1 in Type M'],
    [proto3('message M { reserved 1 to 3; int32 a = 2; }'), 'id 2 is reserved in Type M'],
    [proto3('message M { reserved "a"; int32 a = 2; }'), 'M.a has a reserved name'],
    [proto3('message M { int32 a = 0; }'), 'the field a, whose number is not from 1'],
    [proto3('message M { int32 a = 536870912; }'), 'is not from 1 to 536870911'],
    [proto3('message M { int32 a = 19000; }'), 'keeps for itself'],
    [proto3('message M { Nope a = 1; }'), 'M.a has the type Nope'],
    [proto3('message M {} message M {}'), "duplicate name 'M'"],
    [proto3('enum A { X = 0; } enum B { X = 0; }'), 'X is declared twice'],
    [proto3('enum E { A = 1; }'), 'must have 0 as its first value'],
    [proto3('enum E { A = 0; B = 0; }'), 'duplicate id 0 in Enum E'],
    [proto3('enum E {}'), 'no values'],
    [proto3('message M { required int32 a = 1; }'), "illegal token 'required'"],
    [proto3('message M { int32 a = 1 [default = 1]; }'), 'proto3 does not allow'],
    [proto3('message M { int32 a_b = 1; int32 aB = 2; }'), 'same JSON name'],
    [proto3('message M { map<float, int32> a = 1; }'), 'as its key'],
    [proto3('message M { oneof o { repeated int32 a = 1; } }'), "illegal token 'a'"],
    [proto3('message M { oneof o {} }'), 'no fields'],
    [
      proto3('message M { message AEntry { option map_entry = true; bool key = 1; bool value = 2; } }'),
      'entry of no map',
    ],
    [proto3('option features.field_presence = EXPLICIT;'), 'only editions have'],
    [
      proto3('message M { int32 a = 2; reserved 1 to 3; }'),
      'number 2 in both a reserved range and the field a',
    ],
    [proto3('message M { map<bool, M> a = 1; repeated AEntry b = 2; }'), "another field's map"],
    [
      edition('message M { oneof o { bool a = 1 [features.field_presence = LEGACY_REQUIRED]; } }'),
      'M.a cannot set its presence',
    ],
    [edition('message M { bool a = 1 [features.[a = B]; }'), 'is not closed'],
    [proto2('message M { extensions 1; } extend M { option bool a = 1; }'), 'can have no option'],
    [proto3('package a; package b;'), 'two packages'],
    [proto3('option go_package = "a" java_package: "b";'), 'is not a name and one value'],
    [proto3('import "confluent/meta.proto"; option (confluent.field_meta).doc = "a";'), 'has a wrong value'],
    [proto3('option nope = 1;'), 'The option nope is unknown'],
    [proto3('option (nope) = 1;'), 'The option (nope) is unknown'],
    [proto3('option java_package = 1;'), 'has a wrong value'],
    [proto3('option go_package = "a"; option go_package = "b";'), 'is set twice'],
    [proto3('service S { rpc R(A) returns (A); }'), 'needs A to be a known message'],
    [proto2('message M { int32 a = 1; }'), "illegal token 'int32'"],
    [proto2('message M { optional int32 a = 1 [default = 2147483648]; }'), 'not a valid int32'],
    [proto2('message M {} extend M { optional int32 a = 1; }'), 'does not set aside'],
    [edition('message M { optional int32 a = 1; }'), "illegal token 'optional'"],
  ])('%s is refused', (text, message) => {
    expect(() => parse(text)).toThrow(refusal(message));
  });

  test.each([
    ['deep messages', proto3('message M {'.repeat(50_000)), 'nest more than 32 deep'],
    [
      'a deep option',
      edition(`option features = ${'{ a '.repeat(20_000)}${'}'.repeat(20_000)};`),
      'wrong value',
    ],
    ['a long name', proto3(`package ${'a.'.repeat(20_000)}a;`), 'longer than 512'],
    [
      'options for many ranges',
      proto2(`message M { extensions ${'1,'.repeat(9000)} 2 [verification = UNVERIFIED]; }`),
      'may have 3000 fields',
    ],
    [
      'a huge message',
      proto3(
        `message M { ${Array.from({ length: 30_000 }, (_, n) => `M f${n} = ${n + 20_000};`).join('')} }`,
      ),
      'may have 3000 fields',
    ],
    ['a long text', proto3(' '.repeat(2 ** 20)), 'longer than 1048576 bytes'],
    ['a path to a prototype', proto3('option __proto__.polluted = 1;'), 'is unknown'],
    ['a path to a constructor', proto3('option (constructor).prototype.polluted = 1;'), 'is unknown'],
    ['source in a name', base64({ messageType: [{ name: 'A {} message B' }] }), 'not a valid name'],
    [
      'source in a default',
      base64({
        messageType: [{ name: 'M', field: [{ name: 'a', number: 1, type: 12, defaultValue: '"]; //' }] }],
      }),
      'not of its type',
    ],
  ])('%s is refused', (_, text, message) => {
    expect(() => parse(text)).toThrow(refusal(message));
    expect({}).not.toHaveProperty('polluted');
  });

  test('a damaged descriptor is refused, or gives a text that is stable', () => {
    const bytes = Buffer.from(serialized(SAMPLES.proto2), 'base64');
    const property = fc.property(fc.nat(bytes.length - 1), fc.nat(127), (offset, byte) => {
      let text: string;
      try {
        text = parse(
          Buffer.from(bytes)
            .fill(byte, offset, offset + 1)
            .toString('base64'),
        ).text;
      } catch (error) {
        expect(error).toEqual(refusal(''));
        return;
      }
      expect(parse(text).text).toBe(text);
    });
    fc.assert(property, { seed: 16, numRuns: 150 });
  });
});
