import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Executor } from '../src/engine/executor.ts';
import { inProcessSchemaEngine } from '../src/engine/in-process.ts';
import { JobQueue } from '../src/engine/job-queue.ts';
import { RequestWriter, readReply } from '../src/engine/messages.ts';
import { ValuePacker, ValueUnpacker } from '../src/engine/packed-values.ts';
import { MAX_FAULTS } from '../src/index.ts';

const schemaOf = (id: number, schema: object) => ({
  id,
  source: { type: 'JSON', text: JSON.stringify(schema), references: [] },
});
const encode = (engine, schemas, texts: string[], maxOutputBytes = Number.POSITIVE_INFINITY) =>
  engine.convert({ kind: 'encode', schemas, values: texts.map((text) => Buffer.from(text)), maxOutputBytes });

test('packed values come back as they were, however little room was expected', () => {
  const value = fc.oneof(fc.constant(null), fc.string({ unit: 'grapheme' }), fc.uint8Array());
  fc.assert(
    fc.property(fc.array(value), fc.nat(50), (values, expectedBytes) => {
      const packer = new ValuePacker(0, expectedBytes);
      for (const one of values) one === null ? packer.addNull() : packer.add(one);
      const unpacker = new ValueUnpacker(packer.finish());
      const half = values.length >> 1;
      expect([...unpacker.take(half), ...unpacker.take(values.length - half)]).toEqual(
        values.map((one) => (one === null ? null : Buffer.from(one))),
      );
    }),
    { seed: 1 },
  );
});

test('a schema that was dropped to make room for others is loaded again', async () => {
  const engine = inProcessSchemaEngine();
  const schemas = Array.from({ length: 12 }, (_, id) =>
    schemaOf(id, { const: id, title: 'x'.repeat(900_000) }),
  );
  for (const schema of [...schemas, schemas[0]]) {
    const { values, faults } = await encode(engine, [schema], [`${schema.id}`, '-1']);
    expect(values[0].readInt32BE(1)).toBe(schema.id);
    expect(faults).toMatchObject([{ index: 1 }]);
  }
});

test.each([
  [
    'AVRO',
    (doc: string) => [
      { type: 'enum', name: 'Small', symbols: ['A'] },
      { type: 'enum', name: 'Large', symbols: ['A'], doc },
      { type: 'record', name: 'Outer', fields: [{ name: 'a', type: { type: 'array', items: ['Large'] } }] },
    ],
    (name: string) => name,
  ],
  [
    'JSON',
    (doc: string) => ({
      $defs: { Small: {}, Large: { const: doc }, Outer: { items: { $ref: '#/$defs/Large' } } },
    }),
    (name: string) => ({ $ref: `common#/$defs/${name}` }),
  ],
])('a schema of type %s takes room only for what it uses of a reference', async (type, commonOf, useOf) => {
  const references = [{ name: 'common', text: JSON.stringify(commonOf('x'.repeat(500_000))) }];
  async function countDropped(name: string) {
    const [requests, executor] = [new RequestWriter(), new Executor(new Int32Array(2))];
    let count = 0;
    for (let id = 0; id < 20; id++) {
      const schemas = [{ id, source: { type, text: JSON.stringify(useOf(name)), references } }];
      const request = requests.write([{ kind: 'check', schemas, values: [], maxOutputBytes: 0 }]);
      const reply = await executor.execute(request);
      expect(reply.outcomes).toEqual([0]);
      requests.noteReply(reply);
      count += request.unload.length;
    }
    return count;
  }
  expect(await countDropped('Small')).toBe(0);
  expect(await countDropped('Outer')).toBe(4);
});

test("a job's small result does not keep another job's large one alive", () => {
  const packer = new ValuePacker(0, 0);
  for (const sizeBytes of [10, 4_000_000]) packer.add(Buffer.alloc(sizeBytes, 1));
  const [small] = readReply({ outcomes: [1, 1], values: packer.finish() });
  expect(small.values).toEqual([Buffer.alloc(10, 1)]);
  expect(small.values[0].buffer.byteLength).toBeLessThan(100_000);
});

test('a large job ends once its output or its faults reach their limits', async () => {
  const engine = inProcessSchemaEngine();
  const texts = Array.from({ length: 3000 }, () => JSON.stringify('x'.repeat(989)));
  expect((await encode(engine, [schemaOf(1, {})], texts)).values).toHaveLength(3000);
  const { length } = (await encode(engine, [schemaOf(1, {})], texts, 1_000_000)).values;
  expect(length).toBeGreaterThan(1000);
  expect(length).toBeLessThan(1010);
  const { faults } = await encode(engine, [schemaOf(2, { type: 'number' })], texts);
  expect(faults.map(({ index }) => index)).toEqual([...Array(MAX_FAULTS).keys()]);
});

test('schemas of two types are never compatible', async () => {
  const avro = { type: 'AVRO', text: '"string"', references: [] };
  expect(await inProcessSchemaEngine().whyCannotRead(schemaOf(1, {}).source, avro)).toEqual([
    'A schema of type JSON cannot read AVRO.',
  ]);
});

test('a schema that has worked waits for one untried schema, however many there are', () => {
  const queue = new JobQueue();
  const [good, ...untried] = [1, 2, 3, 4].map((id) => ({ schemas: [schemaOf(id, {})] }));
  queue.noteFinished(good);
  for (const job of [...untried, good, good]) queue.add({ job, sizeBytes: 1, queuedMs: 0 });
  const requests = [];
  while (!queue.isEmpty) requests.push(queue.take(0).map(({ job }) => job.schemas[0].id));
  expect(requests).toEqual([[2], [1, 1], [3], [4]]);
});
