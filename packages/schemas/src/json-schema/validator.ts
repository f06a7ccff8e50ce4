// Has Ajv compile a graph of subschemas. Ajv is given only keywords that we have read, so `$async`, `$data`, `nullable`
// and users' `$id`s never reach it.

import {
  _,
  Ajv2020,
  type AnySchema,
  type CodeKeywordDefinition,
  type ErrorObject,
  type ValidateFunction,
} from 'ajv/dist/2020.js';
import { InvalidValue } from '../format.ts';
import { compilePattern, STRING_FORMATS } from './patterns.ts';
import { type Rule, type Run, rulesOf } from './rules.ts';
import {
  ALL_KINDS,
  CHILD_KEYWORDS,
  COUNT_KEYWORDS,
  childrenOf,
  closureOf,
  LIST_KEYWORDS,
  MAP_KEYWORDS,
  type Subschema,
  typesOf,
} from './subschema.ts';
import { findUnevaluatedMisfit, type Misfit } from './unevaluated.ts';
import { readInstance, type StandIns } from './values.ts';

/** The budget of references for one value. A union of a hundred references can still be tried on every other byte. */
const BASE_REFS = 100_000;
const REFS_PER_BYTE = 50;
/** Ajv nests the code for each property inside that for the one before, and V8 cannot compile thousands of levels. */
const MAX_PROPERTIES_PER_FUNCTION = 200;
/** Ajv's `contains` is skipped after a tuple that is not full, so it is ours too. */
const OWN_KEYWORDS = new Set([
  'contains',
  'minContains',
  'maxContains',
  'unevaluatedItems',
  'unevaluatedProperties',
]);

export class Validator {
  readonly #schemas: ReadonlySet<Subschema>;
  readonly #ajv: Ajv2020;
  readonly #run: Run = { standIns: undefined, refsLeft: 0 };
  readonly #compiled = new Map<Subschema, ValidateFunction>();
  readonly #sources = new Map<unknown, Subschema>();
  readonly #root: ValidateFunction;
  /** The verdicts on objects and arrays that our own keywords have asked for. Without them, each level would double the work. */
  readonly #verdicts = new WeakMap<object, Map<Subschema, boolean>>();
  #propertyGroups = 0;

  constructor(root: Subschema) {
    const schemas = closureOf([root], (schema) => childrenOf(schema).map(([, child]) => child));
    this.#schemas = new Set(schemas);
    this.#ajv = createAjv(schemas);
    for (const schema of schemas)
      if (schema.isReferredTo) this.#ajv.addSchema(this.#define(schema), `s${schema.id}`);
    this.#root = this.#compile(root);
    // V8 compiles a function at its first call. One that is too deep for it must fail now, and not for every value.
    for (const schema of schemas.filter((each) => each === root || each.isReferredTo)) {
      this.#run.refsLeft = 0;
      try {
        this.errorsOf(null, schema);
      } catch (error) {
        if (!(error instanceof InvalidValue)) throw error;
      }
    }
  }

  get standIns(): StandIns | undefined {
    return this.#run.standIns;
  }

  has(schema: Subschema): boolean {
    return this.#schemas.has(schema);
  }

  /** Parses a payload. The other methods take that value or its parts, until this is called again. */
  read(json: Buffer): unknown {
    const { value, standIns } = readInstance(json);
    this.#run.standIns = standIns;
    this.#run.refsLeft = BASE_REFS + REFS_PER_BYTE * json.length;
    return value;
  }

  /** Returns nothing if the value fits `schema`, or else the root. The last error is that of the outermost keyword. */
  errorsOf(value: unknown, schema?: Subschema): ErrorObject[] | undefined {
    const validate = schema ? this.#compile(schema) : this.#root;
    if (validate(value)) return undefined;
    const errors = validate.errors as ErrorObject[];
    validate.errors = null;
    return errors;
  }

  /** The subschema that has the keyword of an error. */
  sourceOf(error: ErrorObject): Subschema | undefined {
    return this.#sources.get(error.parentSchema);
  }

  misfitOf(value: unknown, schema: Subschema): Misfit | undefined {
    return findUnevaluatedMisfit(value, schema, this.#fits);
  }

  readonly #fits = (value: unknown, schema: Subschema): boolean => {
    if (typeof value !== 'object' || value === null) return !this.errorsOf(value, schema);
    const verdicts = this.#verdicts.get(value) ?? new Map<Subschema, boolean>();
    this.#verdicts.set(value, verdicts);
    const verdict = verdicts.get(schema) ?? !this.errorsOf(value, schema);
    verdicts.set(schema, verdict);
    return verdict;
  };

  #compile(schema: Subschema): ValidateFunction {
    let validate = this.#compiled.get(schema);
    if (!validate) {
      validate = schema.isReferredTo
        ? (this.#ajv.getSchema(`s${schema.id}`) as ValidateFunction)
        : this.#ajv.compile(this.#define(schema));
      this.#compiled.set(schema, validate);
    }
    return validate;
  }

  #use(schema: Subschema): AnySchema {
    return schema.isReferredTo ? { $ref: `s${schema.id}` } : this.#define(schema);
  }

  #define(schema: Subschema): AnySchema {
    if (schema.kinds === 0) return false;
    const json: Record<string, unknown> = {};
    if (schema.kinds !== ALL_KINDS) json.type = typesOf(schema.kinds);
    for (const keyword of [...COUNT_KEYWORDS, 'pattern', 'format'] as const)
      if (schema[keyword] !== undefined && !OWN_KEYWORDS.has(keyword)) json[keyword] = schema[keyword];
    if (schema.required) json.required = [...schema.required];
    if (schema.dependentRequired) json.dependentRequired = Object.fromEntries(schema.dependentRequired);
    const rules = rulesOf(schema, this.#run, this.#fits);
    if (rules.length > 0) json.rules = rules;
    if (schema.unevaluatedProperties || schema.unevaluatedItems)
      json.unevaluated = [{ holds: (value) => !this.misfitOf(value, schema), fault: '' }] satisfies Rule[];
    for (const keyword of CHILD_KEYWORDS)
      if (schema[keyword] && !OWN_KEYWORDS.has(keyword)) json[keyword] = this.#use(schema[keyword]);
    for (const keyword of LIST_KEYWORDS)
      if (schema[keyword]?.length) json[keyword] = schema[keyword].map((child) => this.#use(child));
    for (const keyword of MAP_KEYWORDS) {
      const entries = [...(schema[keyword] ?? [])].map(([key, child]) => [key, this.#use(child)]);
      if (entries.length > 0) json[keyword] = Object.fromEntries(entries);
    }
    if ((schema.properties?.size ?? 0) > MAX_PROPERTIES_PER_FUNCTION) this.#moveOutProperties(json);
    // Ajv skips the key `__proto__` in these two keywords, so patterns that mean the same take its place.
    for (const [keyword, source] of [
      ['properties', '^__proto__$'],
      ['patternProperties', '__proto__'],
    ] as const) {
      const child = schema[keyword]?.get('__proto__');
      if (!child) continue;
      const patterns = (json.patternProperties ?? {}) as Record<string, AnySchema>;
      let unused: string = source;
      while (unused in patterns) unused += '(?:)';
      json.patternProperties = { ...patterns, [unused]: this.#use(child) };
    }
    this.#sources.set(json, schema);
    return json;
  }

  #moveOutProperties(json: Record<string, unknown>): void {
    const entries = Object.entries(json.properties as object);
    const allOf = (json.allOf ?? []) as AnySchema[];
    for (let start = 0; start < entries.length; start += MAX_PROPERTIES_PER_FUNCTION) {
      const $ref = `p${this.#propertyGroups++}`;
      const group = entries.slice(start, start + MAX_PROPERTIES_PER_FUNCTION);
      this.#ajv.addSchema({ properties: Object.fromEntries(group) }, $ref);
      allOf.push({ $ref });
    }
    json.allOf = allOf;
    // The names stay, for `additionalProperties`.
    json.properties = Object.fromEntries(entries.map(([name]) => [name, true]));
  }
}

/** A keyword whose value is a list of `Rule`s. */
const RULES_KEYWORD: Pick<CodeKeywordDefinition, 'error' | 'code'> = {
  error: { message: '', params: ({ params }) => _`{fault: ${params.fault}}` },
  code(context) {
    for (const { holds, fault } of context.schema as Rule[]) {
      context.setParams({ fault });
      context.pass(_`${context.gen.scopeValue('keyword', { ref: holds })}(${context.data})`);
    }
  },
};

function createAjv(schemas: readonly Subschema[]): Ajv2020 {
  const ajv = new Ajv2020({
    strict: false,
    meta: false,
    validateSchema: false,
    logger: false,
    messages: false,
    verbose: true,
    inlineRefs: false,
    // Asking whether a property is an object's own is slow, and matters only for a name such as `constructor`.
    ownProperties: schemas.some((schema) => namesIn(schema).some((name) => name in Object.prototype)),
    formats: STRING_FORMATS,
    code: {
      optimize: false,
      regExp: Object.assign((source: string) => compilePattern(source), { code: '' }),
    },
  });
  // While Ajv tracks what has been evaluated, it tries every branch of an `anyOf`.
  ajv.opts.unevaluated = false;
  ajv.addKeyword({ ...RULES_KEYWORD, keyword: 'rules', before: 'not' });
  ajv.addKeyword({ ...RULES_KEYWORD, keyword: 'unevaluated', post: true });
  return ajv;
}

function namesIn({ properties, required, dependentRequired, dependentSchemas }: Subschema): string[] {
  return [
    ...(properties?.keys() ?? []),
    ...(required ?? []),
    ...[...(dependentRequired ?? [])].flat(2),
    ...(dependentSchemas?.keys() ?? []),
  ];
}
