import fc from 'fast-check';
import * as apis from '../../src/kafka/apis/index.ts';
import { defaultOf, isPresent } from '../../src/kafka/codec/layout.ts';
import { encodeRequest } from '../../src/kafka/index.ts';

export const APIS = Object.values(apis);

export function versionsOf({ minVersion, maxVersion }) {
  return Array.from({ length: maxVersion - minVersion + 1 }, (_, index) => minVersion + index);
}

const signed = (bits) => fc.integer({ min: -(2 ** (bits - 1)), max: 2 ** (bits - 1) - 1 });
const bytes = fc.uint8Array({ maxLength: 300 }).map((array) => Buffer.from(array));

const PRIMITIVES = {
  bool: fc.boolean(),
  int8: signed(8),
  int16: signed(16),
  int32: signed(32),
  int64: fc.oneof(signed(8), fc.maxSafeInteger()),
  uuid: fc.uint8Array({ minLength: 16, maxLength: 16 }).map((id) => Buffer.from(id).toString('base64url')),
  // Long ones too, since a length above 126 takes a second byte.
  string: fc.oneof(fc.string({ unit: 'binary' }), fc.constant('é'.repeat(200))),
  bytes,
  records: bytes,
};

/** Messages as they decode in one version: a field that it lacks has its default. */
export function messagesOf(shape, version, strings = PRIMITIVES.string) {
  const valuesOf = (spec) => {
    const { type } = spec;
    if (!isPresent(spec, { version, flexible: false })) return fc.constant(defaultOf(spec));
    let values = type.kind === 'string' ? strings : PRIMITIVES[type.kind];
    if (type.kind === 'struct') values = messagesOf(type.fields, version, strings);
    if (type.kind === 'array') values = fc.array(valuesOf(type.element), { maxLength: 3 });
    return version >= spec.nullableSince ? fc.option(values) : values;
  };
  const fields = Object.entries<{ spec: object }>(shape).map(([name, { spec }]) => [name, valuesOf(spec)]);
  return fc.record(Object.fromEntries(fields), { noNullPrototype: true });
}

/** Valid requests for one of the APIs, without their length prefix. */
export function requestFrames(among, strings = undefined) {
  const choices = among.flatMap((api) =>
    versionsOf(api).map((apiVersion) =>
      messagesOf(api.request.shape, apiVersion, strings).map((body) => ({
        api,
        frame: Buffer.concat(
          encodeRequest(api, { apiVersion, correlationId: 1, clientId: 'c' }, body),
        ).subarray(4),
      })),
    ),
  );
  return fc.oneof<fc.Arbitrary<{ api: (typeof APIS)[number]; frame: Buffer }>[]>(...choices);
}

const HUGE_NUMBERS = ['7fffffff', 'ffffffff', '80000000', '7fff', 'ffffffff07', 'ffffffffffffffffffff'];

/** Functions that give a copy of some bytes, cut short or with a few overwritten. */
export const damages = fc
  .tuple(
    fc.nat(),
    fc.oneof(
      fc.constant(undefined),
      fc.uint8Array({ minLength: 1, maxLength: 4 }),
      fc.constantFrom(...HUGE_NUMBERS).map((hex) => Buffer.from(hex, 'hex')),
    ),
  )
  .map(([position, patch]) => (original: Buffer, from = 0): Buffer => {
    const at = from + (position % (original.length - from));
    const copy = Buffer.from(original);
    if (!patch) return copy.subarray(0, at);
    Buffer.from(patch).copy(copy, at);
    return copy;
  });
