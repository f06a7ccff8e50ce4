import { type FieldSpec, type FieldType, ZERO_UUID } from './fields.ts';

/** The version in which a message is encoded. Flexible versions have varint lengths and tagged fields (KIP-482). */
export interface Layout {
  readonly version: number;
  readonly flexible: boolean;
}

const NO_BYTES = Buffer.alloc(0);

export function isPresent(spec: FieldSpec, { version }: Layout): boolean {
  return version >= spec.since && version <= spec.until;
}

/** Returns a new value each time, since the caller may change it. */
export function defaultOf(spec: FieldSpec): unknown {
  return spec.fallback === undefined ? emptyValueOf(spec.type) : spec.fallback;
}

export function emptyValueOf(type: FieldType): unknown {
  switch (type.kind) {
    case 'bool':
      return false;
    case 'uuid':
      return ZERO_UUID;
    case 'string':
      return '';
    case 'bytes':
    case 'records':
      return NO_BYTES;
    case 'array':
      return [];
    case 'struct': {
      const value: Record<string, unknown> = {};
      for (const name in type.fields) value[name] = defaultOf(type.fields[name]?.spec as FieldSpec);
      return value;
    }
    default:
      return 0;
  }
}

/**
 * Evaluates `source` with `bindings` in scope. Generating a function for each struct lets V8 fix the object's shape
 * and inline each field's codec. `source` is built only from the declarations, never from a client's input.
 */
export function generate<T>(source: string, bindings: Record<string, unknown>): T {
  return new Function(...Object.keys(bindings), `return ${source};`)(...Object.values(bindings));
}
