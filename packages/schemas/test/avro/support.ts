import { parseAvro } from '../../src/avro/index.ts';

export const parseText = (text: string, references: Record<string, unknown> = {}) =>
  parseAvro({
    type: 'AVRO',
    text,
    references: Object.entries(references).map(([name, schema]) => ({ name, text: JSON.stringify(schema) })),
  });

export const parse = (schema: unknown, references?: Record<string, unknown>) =>
  parseText(JSON.stringify(schema), references);

export const field = (name: string, type: unknown, more = {}) => ({ name, type, ...more });
export const record = (name: string, ...fields: unknown[]) => ({ type: 'record', name, fields });
export const enumOf = (name: string, symbols: string, more = {}) => ({
  type: 'enum',
  name,
  symbols: symbols.split(' '),
  ...more,
});
export const fixed = (name: string, size: number, more = {}) => ({ type: 'fixed', name, size, ...more });
export const array = (items: unknown) => ({ type: 'array', items });
export const map = (values: unknown) => ({ type: 'map', values });
export const logical = (type: string, logicalType: string) => ({ type, logicalType });
export const decimal = (precision: number, scale: number, base: object = { type: 'bytes' }) => ({
  ...base,
  logicalType: 'decimal',
  precision,
  scale,
});
export const times = <T>(count: number, make: (index: number) => T) =>
  Array.from({ length: count }, (_, index) => make(index));
