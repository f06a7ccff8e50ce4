// Turns Ajv's errors into one fault, which names a field and says what was expected of it.

import { shorten } from '@highwater/protocol/portable';
import type { ErrorObject } from 'ajv';
import { isJsonObject } from '../exact-json.ts';
import { quote } from '../quoting.ts';
import { closureOf, commonKinds, kindOf, type Subschema, tagsOf } from './subschema.ts';
import type { Misfit } from './unevaluated.ts';
import type { Validator } from './validator.ts';
import { equalityKey, type Path } from './values.ts';
import { describeCount, describeKinds, describeValues } from './wording.ts';

export interface Fault {
  readonly path: Path;
  readonly text: string;
}

/** Each branch that is looked into must be compiled by itself. */
const MAX_BRANCHES_TRIED = 8;
const UNKNOWN_PROPERTY = 'is not a property of the schema';

export function faultOf(validator: Validator, value: unknown, errors: readonly ErrorObject[]): Fault {
  // An error of `if` only repeats that of its `then` or `else`.
  const error = errors.findLast(({ keyword }) => keyword !== 'if') as ErrorObject;
  const path: Path = [];
  let field = value;
  for (const token of error.instancePath.split('/').slice(1)) {
    const step = Array.isArray(field) ? Number(token) : token.replaceAll('~1', '/').replaceAll('~0', '~');
    path.push(step);
    field = (field as Record<string | number, unknown>)[step];
  }
  const fault = faultOfKeyword(validator, field, error);
  return { path: [...path, ...fault.path], text: fault.text };
}

function faultOfKeyword(validator: Validator, value: unknown, error: ErrorObject): Fault {
  const { keyword, params } = error;
  const schema = validator.sourceOf(error);
  const fault = (text: string, ...path: Path): Fault => ({ path, text });
  if (!schema) return fault('is not allowed');
  switch (keyword) {
    case 'rules':
      return fault(params.fault);
    case 'type':
      return fault(`must be ${describeKinds(schema.kinds)}`);
    case 'required':
      return fault('is required', params.missingProperty);
    case 'dependentRequired':
      return fault(`is required when ${quote(params.property)} is present`, params.missingProperty);
    case 'additionalProperties':
      return fault(UNKNOWN_PROPERTY, params.additionalProperty);
    case 'unevaluated': {
      const misfit = validator.misfitOf(value, schema) as Misfit;
      if (misfit.schema.kinds === 0 && typeof misfit.step === 'string')
        return fault(UNKNOWN_PROPERTY, misfit.step);
      const { path, text } = faultIn(validator, misfit.value, misfit.schema);
      return fault(text, misfit.step, ...path);
    }
    case 'propertyNames': {
      const { text } = faultIn(validator, params.propertyName, schema.propertyNames as Subschema);
      return fault(`has a name that ${text}`, params.propertyName);
    }
    case 'pattern':
      return fault(`must match the pattern ${shorten(params.pattern, 100)}`);
    case 'format':
      return fault(`must have the format ${params.format}`);
    case 'not':
      return fault('must not fit the schema in "not"');
    case 'anyOf':
    case 'oneOf':
      return params.passingSchemas
        ? fault(`must fit only one branch of "oneOf", but fits ${params.passingSchemas.join(' and ')}`)
        : faultInUnion(validator, value, schema[keyword] as Subschema[]);
    default:
      // What remains are the limits on counts, among them `items: false`.
      return fault(
        params.limit === undefined ? 'is not allowed' : `must have ${describeCount(keyword, params.limit)}`,
      );
  }
}

function faultIn(validator: Validator, value: unknown, schema: Subschema): Fault {
  return faultOf(validator, value, validator.errorsOf(value, schema) as ErrorObject[]);
}

/** Picks the branch that the writer most likely meant: by type, then by a tag, then by how far the value got. */
function faultInUnion(validator: Validator, value: unknown, branches: readonly Subschema[]): Fault {
  const parts = branches.map((branch) => closureOf([branch]));
  const listed = parts.map((each) => each.find((part) => part.values)?.values);
  if (listed.every((values) => values !== undefined)) return mustBeAmong([], listed);
  const kinds = parts.map(commonKinds);
  let likely = branches.filter((_, index) => (kinds[index] as number) & kindOf(value));
  if (likely.length === 0) {
    const expected = describeKinds(kinds.reduce((all, each) => all | each));
    return { path: [], text: expected ? `must be ${expected}` : 'is not allowed' };
  }
  if (isJsonObject(value) && likely.length > 1) {
    for (const name of new Set(likely.flatMap((branch) => [...tagsOf(branch).keys()]))) {
      if (!Object.hasOwn(value, name)) continue;
      const key = equalityKey(value[name], validator.standIns);
      const tags = likely.map((branch) => tagsOf(branch).get(name));
      likely = likely.filter((_, index) => tags[index]?.has(key) ?? true);
      if (likely.length === 0) return mustBeAmong([name], tags);
    }
  }
  const names = isJsonObject(value) ? Object.keys(value) : [];
  const knownNames = (branch: Subschema): number =>
    closureOf([branch]).reduce(
      (sum, part) => sum + names.filter((name) => part.properties?.has(name)).length,
      0,
    );
  const scores = likely.map(knownNames);
  const best = Math.max(...scores);
  return likely
    .filter((_, index) => scores[index] === best)
    .slice(0, MAX_BRANCHES_TRIED)
    .map((branch) => faultIn(validator, value, branch))
    .reduce((deepest, fault) => (fault.path.length > deepest.path.length ? fault : deepest));
}

function mustBeAmong(path: Path, lists: readonly (ReadonlyMap<string, unknown> | undefined)[]): Fault {
  const values = new Map(lists.flatMap((list) => [...(list ?? [])]));
  return {
    path,
    text: values.size > 0 ? `must be ${describeValues([...values.values()])}` : 'is not allowed',
  };
}
