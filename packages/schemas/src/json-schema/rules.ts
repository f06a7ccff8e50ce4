// The keywords that replace Ajv's own, which round numbers, compare every item with every other, or miss cases.

import { isJsonObject } from '../exact-json.ts';
import { InvalidValue } from '../format.ts';
import { quote } from '../quoting.ts';
import { isWithin, multiplesOf } from './numbers.ts';
import type { Subschema } from './subschema.ts';
import { equalityKey, numberBehind, type StandIns } from './values.ts';
import { describeBound, describeValues } from './wording.ts';

/** What the rules need to know of the value that is being checked. */
export interface Run {
  standIns: StandIns | undefined;
  /** How many more times a `$ref` may be followed. */
  refsLeft: number;
}

export interface Rule {
  holds(value: unknown): boolean;
  /** It continues a sentence about a value for which the rule does not hold. */
  readonly fault: string;
}

export type Fits = (value: unknown, schema: Subschema) => boolean;

export function rulesOf(schema: Subschema, run: Run, fits: Fits): Rule[] {
  const rules: Rule[] = [];
  if (schema.isReferredTo) rules.push({ holds: () => spendRef(run), fault: '' });
  if (schema.values) rules.push(valuesRule(schema.values, run));
  for (const bound of schema.bounds ?? []) {
    rules.push({
      holds: (value) => typeof value !== 'number' || isWithin(numberBehind(value, run.standIns), bound),
      fault: `must be ${describeBound(bound)}`,
    });
  }
  if (schema.multipleOf !== undefined) {
    const isMultiple = multiplesOf(schema.multipleOf);
    rules.push({
      holds: (value) => typeof value !== 'number' || isMultiple(numberBehind(value, run.standIns)),
      fault: `must be a multiple of ${quote(schema.multipleOf)}`,
    });
  }
  if (schema.uniqueItems) {
    rules.push({
      holds: (value) =>
        !Array.isArray(value) ||
        new Set(value.map((item) => equalityKey(item, run.standIns))).size === value.length,
      fault: 'must not have two equal items',
    });
  }
  if (schema.contains) rules.push(containsRule(schema, schema.contains, fits));
  return rules;
}

function containsRule({ minContains = 1, maxContains }: Subschema, wanted: Subschema, fits: Fits): Rule {
  const most = maxContains === undefined ? '' : ` and at most ${maxContains}`;
  return {
    holds(value) {
      if (!Array.isArray(value)) return true;
      let count = 0;
      for (const item of value) {
        if (fits(item, wanted)) count++;
        if (count >= minContains && maxContains === undefined) return true;
      }
      return count >= minContains && count <= (maxContains ?? count);
    },
    fault: `must have at least ${minContains}${most} of the items that "contains" describes`,
  };
}

/** Only references let a small schema apply a subschema to one value exponentially often. */
function spendRef(run: Run): true {
  if (--run.refsLeft >= 0) return true;
  throw new InvalidValue([], 'takes too many steps to check, because the schema follows "$ref" too often');
}

function valuesRule(values: ReadonlyMap<string, unknown>, run: Run): Rule {
  const listed = [...values.values()];
  const strings = new Set(listed.filter((value) => typeof value === 'string'));
  const hasContainers = listed.some((value) => Array.isArray(value) || isJsonObject(value));
  return {
    holds(value) {
      if (typeof value === 'string') return strings.has(value);
      if (typeof value === 'object' && value !== null && !hasContainers) return false;
      return values.has(equalityKey(value, run.standIns));
    },
    fault: listed.length === 0 ? 'is not allowed' : `must be ${describeValues(listed)}`,
  };
}
