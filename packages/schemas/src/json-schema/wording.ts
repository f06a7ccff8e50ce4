// Phrases that the refusals of values and the reasons of incompatibility share.

import { quote } from '../quoting.ts';
import type { Bound } from './numbers.ts';
import { typesOf } from './subschema.ts';

const MAX_LISTED_VALUES = 10;

export function describeValues(values: readonly unknown[]): string {
  if (values.length === 1) return quote(values[0]);
  const listed = values.slice(0, MAX_LISTED_VALUES).map(quote).join(', ');
  return `one of ${listed}${values.length > MAX_LISTED_VALUES ? ', …' : ''}`;
}

export function describeKinds(kinds: number): string {
  return typesOf(kinds)
    .map((type) => (type === 'null' ? type : `${/^[aeiou]/.test(type) ? 'an' : 'a'} ${type}`))
    .join(' or ');
}

export function describeBound({ side, limit, isExclusive }: Bound): string {
  const [exclusive, inclusive] = side === 1 ? ['greater than', 'at least'] : ['less than', 'at most'];
  return `${isExclusive ? exclusive : inclusive} ${quote(limit)}`;
}

/** Describes a keyword such as `maxItems`, as in `at most 3 items`. */
export function describeCount(keyword: string, count: number): string {
  const [one, many] = keyword.endsWith('Length')
    ? ['character', 'characters']
    : keyword.endsWith('Properties')
      ? ['property', 'properties']
      : ['item', 'items'];
  return `${keyword.startsWith('min') ? 'at least' : 'at most'} ${count} ${count === 1 ? one : many}`;
}
