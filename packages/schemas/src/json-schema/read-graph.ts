// Reads a schema of any draft into a graph of subschemas, and refuses one that is malformed.

import { shorten } from '@highwater/protocol/portable';
import { isJsonObject } from '../exact-json.ts';
import { DEFINITION_KEYWORDS, type Documents, type Located, refusal, splitFragment } from './documents.ts';
import { type Keywords, readNames, readPattern, readRules, readString } from './read-rules.ts';
import { CHILD_KEYWORDS, inPlaceChildrenOf, newSubschema, type Subschema } from './subschema.ts';

const MAX_SUBSCHEMAS = 5000;

/** The keywords that came after draft 4, each with its first draft. */
const FIRST_DRAFT: ReadonlyMap<string, number> = new Map(
  Object.entries({
    6: ['const', 'contains', 'propertyNames'],
    7: ['if', 'then', 'else'],
    2019: [
      '$recursiveRef',
      'dependentRequired',
      'dependentSchemas',
      'minContains',
      'maxContains',
      'unevaluatedItems',
      'unevaluatedProperties',
    ],
    2020: ['$dynamicRef', 'prefixItems'],
  }).flatMap(([draft, keywords]) => keywords.map((keyword) => [keyword, Number(draft)] as const)),
);

/**
 * The outermost target of each dynamic anchor on the way to a subschema. A subschema is read once for each scope that
 * reaches it, which makes `$dynamicRef` and `$recursiveRef` ordinary references.
 */
interface Scope {
  readonly anchors: ReadonlyMap<string, Located>;
  readonly schemas: Map<unknown, Subschema>;
}

export function readGraph(documents: Documents): Subschema {
  return new GraphReader(documents).read();
}

class GraphReader {
  readonly #documents: Documents;
  readonly #found: { schema: Subschema; located: Located; scope: Scope }[] = [];

  constructor(documents: Documents) {
    this.#documents = documents;
  }

  read(): Subschema {
    const root = this.#subschemaAt(this.#documents.root, { anchors: new Map(), schemas: new Map() });
    // The list grows while it is read.
    for (const { schema, located, scope } of this.#found) this.#fill(schema, located, scope);
    const isDone = new Map<Subschema, boolean>();
    for (const { schema } of this.#found) refuseLoops(schema, isDone);
    return root;
  }

  #subschemaAt(located: Located, outer: Scope): Subschema {
    const { json, place, resource } = located;
    if (typeof json !== 'boolean' && !isJsonObject(json))
      throw refusal(place, 'must be a schema, which is an object, true or false');
    const added = [...resource.dynamicAnchors].filter(([name]) => !outer.anchors.has(name));
    const scope: Scope =
      added.length === 0 ? outer : { anchors: new Map([...outer.anchors, ...added]), schemas: new Map() };
    const known = outer.schemas.get(json);
    if (known) return known;
    if (this.#found.length === MAX_SUBSCHEMAS)
      throw refusal('#', `has more than ${MAX_SUBSCHEMAS} subschemas`);
    const schema = newSubschema(place, json === false ? 0 : undefined);
    if (typeof json !== 'boolean') for (const each of [outer, scope]) each.schemas.set(json, schema);
    this.#found.push({ schema, located, scope });
    return schema;
  }

  #fill(schema: Subschema, located: Located, scope: Scope): void {
    const { json } = located;
    if (!isJsonObject(json)) return;
    const { draft, keywordsUpTo } = located.resource.dialect;
    const get: Keywords = (keyword) =>
      Object.hasOwn(json, keyword) && (FIRST_DRAFT.get(keyword) ?? 4) <= keywordsUpTo
        ? this.#documents.child(located, keyword)
        : undefined;
    if (get('default')) schema.hasDefault = true;
    for (const keyword of DEFINITION_KEYWORDS)
      for (const [, definition] of this.#members(get(keyword))) this.#subschemaAt(definition, scope);
    // Up to draft 7, the keywords beside a `$ref` do not count.
    if (draft > 7 || !get('$ref')) {
      readRules(schema, get);
      this.#readApplicators(schema, get, scope);
      this.#readProperties(schema, get, scope);
    }
    for (const keyword of ['$ref', '$recursiveRef', '$dynamicRef']) {
      const ref = get(keyword);
      if (!ref) continue;
      const found = this.#targetOf(ref, keyword === '$ref' ? undefined : scope);
      this.#documents.noteUsed(found);
      const target = this.#subschemaAt(found, scope);
      target.isReferredTo = true;
      schema.allOf = [target, ...(schema.allOf ?? [])];
    }
  }

  #targetOf(ref: Located, dynamicScope: Scope | undefined): Located {
    const uri = readString(ref);
    const target = this.#documents.resolve(uri, ref.resource);
    if (!target)
      throw refusal(ref.place, `names "${shorten(uri)}", which is in neither the schema nor its references`);
    const [, anchor] = splitFragment(uri);
    return (target.resource.dynamicAnchors.has(anchor) && dynamicScope?.anchors.get(anchor)) || target;
  }

  #readApplicators(schema: Subschema, get: Keywords, scope: Scope): void {
    const items = get('items');
    const isOldTuple = Array.isArray(items?.json);
    if (isOldTuple && items?.resource.dialect.draft === 2020)
      throw refusal(items.place, 'must be one schema in draft 2020-12, where a tuple is "prefixItems"');
    for (const keyword of CHILD_KEYWORDS) {
      const child = get(keyword === 'items' && isOldTuple ? 'additionalItems' : keyword);
      const isIdle = (keyword === 'then' || keyword === 'else') && !schema.if;
      if (child && !isIdle) schema[keyword] = this.#subschemaAt(child, scope);
    }
    const tuple = isOldTuple ? items : get('prefixItems');
    if (tuple) schema.prefixItems = this.#list(tuple, scope);
    for (const keyword of ['allOf', 'anyOf', 'oneOf'] as const) {
      const list = get(keyword);
      if (!list) continue;
      schema[keyword] = this.#list(list, scope);
      if (schema[keyword].length === 0) throw refusal(list.place, 'must not be empty');
    }
  }

  #readProperties(schema: Subschema, get: Keywords, scope: Scope): void {
    for (const [name, property] of this.#members(get('properties'))) {
      schema.properties ??= new Map();
      schema.properties.set(name, this.#subschemaAt(property, scope));
    }
    for (const [source, property] of this.#members(get('patternProperties'))) {
      schema.patternProperties ??= new Map();
      schema.patternProperties.set(source, this.#subschemaAt(property, scope));
      schema.namePatterns ??= new Map();
      schema.namePatterns.set(source, readPattern(source, property.place));
    }
    for (const keyword of ['dependencies', 'dependentRequired', 'dependentSchemas']) {
      for (const [name, needs] of this.#members(get(keyword))) {
        if (keyword === 'dependentRequired' || (keyword === 'dependencies' && Array.isArray(needs.json))) {
          schema.dependentRequired ??= new Map();
          schema.dependentRequired.set(name, readNames(needs));
        } else {
          schema.dependentSchemas ??= new Map();
          schema.dependentSchemas.set(name, this.#subschemaAt(needs, scope));
        }
      }
    }
  }

  #list(list: Located, scope: Scope): Subschema[] {
    if (!Array.isArray(list.json)) throw refusal(list.place, 'must be an array of schemas');
    return list.json.map((_, index) => this.#subschemaAt(this.#documents.child(list, index), scope));
  }

  #members(holder: Located | undefined): [string, Located][] {
    if (!holder) return [];
    if (!isJsonObject(holder.json)) throw refusal(holder.place, 'must be an object');
    return Object.keys(holder.json).map((name) => [name, this.#documents.child(holder, name)]);
  }
}

function refuseLoops(schema: Subschema, isDone: Map<Subschema, boolean>): void {
  if (isDone.get(schema)) return;
  if (isDone.has(schema))
    throw refusal(schema.place, 'refers back to itself without entering a property or an item');
  isDone.set(schema, false);
  for (const child of inPlaceChildrenOf(schema)) refuseLoops(child, isDone);
  isDone.set(schema, true);
}
