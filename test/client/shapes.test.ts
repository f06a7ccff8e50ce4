import { parseJson } from '@highwater/client/internal';
import { inProcessSchemaEngine } from '@highwater/schemas/in-process';
import { expect, test } from 'vitest';
import { rewriteOf, shapeOf } from '../../packages/client/src/typed/shape.ts';
import { seededRandom } from '../simulation/world/random.ts';

const engine = inProcessSchemaEngine();
const text = `syntax = "proto3";
  message Order { repeated Item items = 1; optional string note = 2; int64 id = 3; }
  message Item { int32 unit_price = 1; optional bool gift = 2; }`;
const schemas = [{ id: 1, source: { type: 'PROTOBUF', text, references: [] } }];

const { pick, below } = seededRandom(1);
const item = () => ({ unitPrice: pick([undefined, 1, 2]), gift: pick([undefined, null, true, false]) });
const order = () => ({
  items: pick([undefined, Array.from({ length: below(3) }, item)]),
  note: pick([undefined, null, 'a', 'b']),
  id: pick([undefined, 1, 2, '3', '4', '9007199254740991', '9007199254740993']),
});

async function readBack(written: unknown[]): Promise<unknown[]> {
  let values = written.map((value) => Buffer.from(JSON.stringify(value)));
  for (const kind of ['encode', 'decode'])
    ({ values } = await engine.convert({ kind, schemas, values, maxOutputBytes: 2 ** 20 }));
  return values.map((json) => parseJson(json.toString()));
}

test('the first value of a shape shows the types, and the unchanged parts, that readers get for the others', async () => {
  const written = JSON.parse(JSON.stringify(Array.from({ length: 500 }, order)));
  const read = await readBack(written);
  const rewrites = new Map();
  const unchangedOf = ({ note, items }) => [note, items.map(({ gift }) => gift)];
  for (const [index, value] of written.entries()) {
    const shape = shapeOf(value);
    if (!rewrites.has(shape)) rewrites.set(shape, rewriteOf(value, read[index]));
    const expected = rewrites.get(shape)?.(value) ?? value;
    expect([shapeOf(expected), unchangedOf(expected)]).toEqual([
      shapeOf(read[index]),
      unchangedOf(read[index]),
    ]);
  }
  expect(rewrites.size).toBeLessThan(300);
});

test('__proto__ is rewritten as any other field is', () => {
  const rewrite = rewriteOf(JSON.parse('{"__proto__":{"a":1}}'), JSON.parse('{"__proto__":{"a":1},"b":2}'));
  expect(JSON.stringify(rewrite(JSON.parse('{"__proto__":{"a":3}}')))).toBe('{"__proto__":{"a":3},"b":2}');
});
