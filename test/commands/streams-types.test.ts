import { fileURLToPath } from 'node:url';
import ts from 'typescript';
import { expect, test } from 'vitest';

const PROGRAM = `
import { defineTopic, type Session, type Stream, type Streams, Topology, type Windowed } from '@highwater/streams';
import { z } from 'zod';

declare const streams: Streams;
const topology = new Topology('app');
const ordersTopic = defineTopic('orders', z.object({ cents: z.string().transform(Number) }));
const centsTopic = defineTopic('cents', z.number());
const orders = topology.stream(ordersTopic, { timestamp: (order) => order.cents });
const cents = topology.stream(centsTopic);
const window = { name: 'j', withinMs: 1, graceMs: 0 };

orders.map((order) => order.cents).to(centsTopic);
orders.map((order) => (order.cents > 0 ? order.cents : null)).to(centsTopic);
orders.to('untyped');
topology.stream(centsTopic, { tombstones: 'keep', timestamp: (n) => n ?? 0 }).to(centsTopic);
topology.stream(centsTopic, { tombstones: 'skip', timestamp: (n) => n }).map((n) => n + 1);
// @ts-expect-error A tombstone that is kept is null.
topology.stream(centsTopic, { tombstones: 'keep' }).map((n) => n + 1);
// @ts-expect-error It is null for the timestamp function too.
topology.stream(centsTopic, { tombstones: 'keep', timestamp: (n) => n });
orders.join(topology.table(centsTopic), (order, row) => order.cents + row).to(centsTopic);
orders.join(cents, (order, paid) => order.cents - paid, window).to(centsTopic);
orders.merge(cents) satisfies Stream<number | { cents: number }>;
// @ts-expect-error A stream has its topic's type.
orders.map((order) => order.total);
// @ts-expect-error The topic takes numbers.
orders.to(centsTopic);
// @ts-expect-error The topic takes its validator's input, and the stream has the output.
orders.to(ordersTopic);
// @ts-expect-error Only some of the values fit.
orders.merge(cents).to(centsTopic);
// @ts-expect-error Nothing is known of an untyped topic's values.
topology.stream('untyped').to(centsTopic);
// @ts-expect-error The stream cannot be given another type than its topic's.
topology.stream<string>(centsTopic);
// @ts-expect-error The right side may be missing.
orders.leftJoin(cents, (order, paid) => order.cents - paid, window);
// @ts-expect-error So may the left.
orders.outerJoin(cents, (order) => order.cents, window);
// @ts-expect-error A join of two streams needs a window.
orders.join(cents, (order) => order);
// @ts-expect-error Its options must give one.
orders.leftJoin(cents, (order) => order, { name: 'j', graceMs: 0 });
orders.join(cents, (order) => order, { name: 'j', afterMs: 1, graceMs: 0 });
orders.join(cents, (order) => order, { name: 'j', beforeMs: 1, afterMs: 1, graceMs: 0 });

const rows = topology.table(centsTopic);
// @ts-expect-error A function must not be async.
cents.map(async (n) => n);
// @ts-expect-error Nor may it return a promise, of whatever type.
cents.map(() => Promise.resolve(JSON.parse('1')));
// @ts-expect-error A promise would pass any filter.
cents.filter(async (n) => n > 1);
// @ts-expect-error A joiner must not be async.
cents.join(rows, async (n) => n);
// @ts-expect-error The same holds for every kind of join.
cents.leftJoin(rows, async (n) => n);
// @ts-expect-error
cents.join(cents, async (n) => n, window);
// @ts-expect-error
cents.leftJoin(cents, async (n) => n, window);
// @ts-expect-error
cents.outerJoin(cents, async (n) => n, window);

function generic<Value, Result, Item extends { id: string }>(stream: Stream<Value>, fn: (value: Value) => Result, item: Item) {
  stream.filter(fn).filter((value) => value).map(fn) satisfies Stream<Result>;
  stream.map(() => item).map((value) => value.id) satisfies Stream<string>;
  stream.map((value) => (value ? fn(value) : null)) satisfies Stream<Result | null>;
  stream.map((value) => ({ value, then: fn(value) })) satisfies Stream<{ value: Value; then: Result }>;
  stream.join(rows, fn).leftJoin(rows, (value) => value) satisfies Stream<Result>;
  stream.outerJoin(stream, (left, right) => left ?? right, window) satisfies Stream<Value | null>;
}
const identity = <Value>(value: Value): Value => value;
cents.map(identity).filter(identity).filter(Boolean).map(String).map(Number).to(centsTopic);
cents.map((): any => 1).filter((value) => value).map((value) => value.anything);
cents.map((): unknown => 1).filter((value) => value).filter((value) => typeof value === 'number').to(centsTopic);
cents.map(JSON.parse('1')).filter(JSON.parse('1'));
cents.map((): never => { throw new Error(); });
cents.map((n): number | Promise<number> => n);
cents.map<{ kind: 'a' | 'b' }>(() => ({ kind: 'a' }));
cents.join<number, string>(rows, String);
declare function decode<Value>(n: number): Value;
const decoded: Stream<string> = cents.map((n) => decode(n));
cents.map((n) => (n > 0 ? { paid: n } : { owed: n })).map(({ paid, owed }) => paid ?? owed);

const groups = cents.groupByKey();
const totals = groups.count('n');
orders.join(totals.toTable(), (order, count) => order.cents / count).to(centsTopic);
streams.get(totals, 'k') satisfies Promise<number | undefined>;
// @ts-expect-error A key may have no total.
streams.get(totals, 'k') satisfies Promise<number>;
// @ts-expect-error Only an aggregation has totals.
streams.get(cents, 'k');
const hourly = groups.windowedBy({ sizeMs: 1, graceMs: 0 }).count('n');
streams.get(hourly, 'k') satisfies Promise<Windowed<number>[]>;
// @ts-expect-error Windows are no table.
hourly.toTable();
const visits = groups.windowedBy({ gapMs: 1, graceMs: 0 });
streams.get(visits.count('n'), 'k') satisfies Promise<Session<number>[]>;
// @ts-expect-error A session may be withdrawn.
visits.count('n').map(({ value }) => value + 1);
// @ts-expect-error Sessions need a merger.
visits.aggregate('n', () => 0, (sum, n) => sum + n);
groups.windowedBy({ gapMs: 1, graceMs: 0, emit: 'final' }).count('n').map(({ value }) => value + 1);
`;

test('a topology infers its types from typed topics, and a wrong value fails to compile', () => {
  const file = fileURLToPath(new URL('program.ts', import.meta.url));
  const options = {
    strict: true,
    noEmit: true,
    skipLibCheck: true,
    allowImportingTsExtensions: true,
    module: ts.ModuleKind.NodeNext,
    target: ts.ScriptTarget.ESNext,
    types: ['node'],
  };
  const host = ts.createCompilerHost(options);
  host.readFile = (name) => (name === file ? PROGRAM : ts.sys.readFile(name));
  const program = ts.createProgram([file], options, host);
  const errors = ts.getPreEmitDiagnostics(program, program.getSourceFile(file));
  expect(ts.formatDiagnostics(errors, host)).toBe('');
});
