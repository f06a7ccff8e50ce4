// Finds what a `$ref` points to, among a schema and its references. A URI here is only a name, and is never fetched.

import { shorten } from '@highwater/protocol/portable';
import { isJsonObject, stringifyExactJson } from '../exact-json.ts';
import { invalidSchema } from '../format.ts';
import { CHILD_KEYWORDS, LIST_KEYWORDS, MAP_KEYWORDS } from './subschema.ts';

export interface Dialect {
  readonly draft: 4 | 6 | 7 | 2019 | 2020;
  /** The last draft whose keywords count. */
  readonly keywordsUpTo: number;
}

/** Pydantic and TypeBox name no draft, and yet use later keywords such as `prefixItems`. */
const DEFAULT_DIALECT: Dialect = { draft: 7, keywordsUpTo: 2020 };
const DRAFT_URI = /^https?:\/\/json-schema\.org\/draft(?:-0([467])|\/(2019)-09|\/(2020)-12)\/schema#?$/;
const DEFAULT_BASE = 'schema://registry/';

/** A document, or a part of one that has an `$id` of its own. */
export interface Resource {
  readonly uri: string;
  readonly dialect: Dialect;
  readonly json: unknown;
  readonly place: string;
  readonly anchors: Map<string, Located>;
  /** `$recursiveAnchor` is here under the empty name. */
  readonly dynamicAnchors: Map<string, Located>;
  /** The resources of the same document, by URI. */
  readonly siblings: Map<string, Resource>;
}

export interface Located {
  readonly json: unknown;
  readonly place: string;
  readonly resource: Resource;
}

export const DEFINITION_KEYWORDS = ['definitions', '$defs'] as const;
const HOLDS_SCHEMAS = new Set<string>([...CHILD_KEYWORDS, ...LIST_KEYWORDS, 'additionalItems']);
const HOLDS_NAMED_SCHEMAS = new Set<string>([...MAP_KEYWORDS, ...DEFINITION_KEYWORDS, 'dependencies']);

export function refusal(place: string, fault: string): Error {
  return invalidSchema(`The JSON schema is invalid: ${shorten(place)} ${fault}`);
}

export class Documents {
  readonly root: Located;
  readonly #located = new Map<unknown, Located>();
  readonly #byName = new Map<string, Resource>();
  readonly #byUri = new Map<string, Resource>();
  /** The parts of the references that the schema refers to, directly or not. */
  readonly #used = new Set<unknown>();

  constructor(json: unknown, references: ReadonlyMap<string, unknown>) {
    this.root = this.#addDocument(json, '', DEFAULT_BASE);
    for (const [name, reference] of references) {
      const uri = resolveUri(name, this.root.resource.uri) ?? resolveUri(name, DEFAULT_BASE) ?? DEFAULT_BASE;
      const { resource } = this.#addDocument(reference, name, uri);
      this.#byName.set(name.replace(/#$/, ''), resource);
      this.#byUri.set(uri, resource);
    }
  }

  /** The member of an object or an array. Its `json` is undefined if there is none. */
  child(parent: Located, step: string | number): Located {
    const holder = parent.json as Record<string, unknown>;
    const hasMembers = Array.isArray(holder) || isJsonObject(holder);
    const json = hasMembers && Object.hasOwn(holder, step) ? holder[step] : undefined;
    const place = `${parent.place}/${String(step).replaceAll('~', '~0').replaceAll('/', '~1')}`;
    return this.#located.get(json) ?? { json, place, resource: parent.resource };
  }

  resolve(ref: string, from: Resource): Located | undefined {
    const [address, fragment] = splitFragment(ref);
    const resource = address === '' ? from : this.#find(address, from);
    if (!resource) return undefined;
    if (fragment !== '' && !fragment.startsWith('/')) return resource.anchors.get(fragment);
    let target: Located = { json: resource.json, place: resource.place, resource };
    for (const step of fragment.split('/').slice(1))
      target = this.child(target, step.replaceAll('~1', '/').replaceAll('~0', '~'));
    return target.json === undefined ? undefined : target;
  }

  noteUsed({ json, resource }: Located): void {
    if (resource.siblings !== this.root.resource.siblings) this.#used.add(json);
  }

  /** The length of the used parts' text. Parts within each other count twice, so the count ends at `maxLength`. */
  usedLength(maxLength: number): number {
    let length = 0;
    for (const json of this.#used) if (length < maxLength) length += stringifyExactJson(json).length;
    return length;
  }

  /** A document's own parts come first, so that documents with the same `$id` do not get each other's. */
  #find(address: string, from: Resource): Resource | undefined {
    const uri = resolveUri(address, from.uri) ?? address;
    const own = from.siblings.get(uri);
    const named = this.#byName.get(address);
    // A version may refer to an earlier one that has the same `$id`.
    if (named && own?.place === '#') return named;
    return own ?? named ?? this.#byUri.get(uri);
  }

  #addDocument(json: unknown, name: string, uri: string): Located {
    const place = `${name}#`;
    const resource = this.#addResource(json, place, { uri, dialect: DEFAULT_DIALECT, siblings: new Map() });
    const root = { json, place, resource };
    this.#index(root);
    return root;
  }

  #addResource(
    json: unknown,
    place: string,
    outer: Pick<Resource, 'uri' | 'dialect' | 'siblings'>,
  ): Resource {
    const dialect = dialectOf(json) ?? outer.dialect;
    const [address] = splitFragment(idOf(json, dialect));
    const uri = address === '' ? outer.uri : (resolveUri(address, outer.uri) ?? address);
    const { siblings } = outer;
    const resource = { uri, dialect, json, place, siblings, anchors: new Map(), dynamicAnchors: new Map() };
    // TypeBox repeats a part, with its `$id`, wherever the part is used.
    if (!siblings.has(uri)) siblings.set(uri, resource);
    if (!this.#byUri.has(uri)) this.#byUri.set(uri, resource);
    return resource;
  }

  #index({ json, place, resource: outer }: Located): void {
    if (!isJsonObject(json)) return;
    const isIgnored = outer.dialect.draft <= 7 && json.$ref !== undefined;
    const [address, anchor] = splitFragment(isIgnored ? '' : idOf(json, outer.dialect));
    const resource = address === '' || json === outer.json ? outer : this.#addResource(json, place, outer);
    const located = { json, place, resource };
    this.#located.set(json, located);
    for (const name of [anchor, json.$anchor, json.$dynamicAnchor])
      if (typeof name === 'string' && name !== '') resource.anchors.set(name, located);
    if (typeof json.$dynamicAnchor === 'string') resource.dynamicAnchors.set(json.$dynamicAnchor, located);
    if (json.$recursiveAnchor === true && json === resource.json) resource.dynamicAnchors.set('', located);

    for (const [keyword, value] of Object.entries(json)) {
      if (!HOLDS_SCHEMAS.has(keyword) && !HOLDS_NAMED_SCHEMAS.has(keyword)) continue;
      const holder = this.child(located, keyword);
      if (HOLDS_SCHEMAS.has(keyword) && !Array.isArray(value)) this.#index(holder);
      else if (typeof value === 'object' && value !== null)
        for (const key of Object.keys(value)) this.#index(this.child(holder, key));
    }
  }
}

function dialectOf(json: unknown): Dialect | undefined {
  const match = isJsonObject(json) && typeof json.$schema === 'string' && DRAFT_URI.exec(json.$schema);
  if (!match) return undefined;
  const draft = Number(match[1] ?? match[2] ?? match[3]) as Dialect['draft'];
  return { draft, keywordsUpTo: draft };
}

function idOf(json: unknown, dialect: Dialect): string {
  const id = isJsonObject(json) ? json[dialect.draft === 4 ? 'id' : '$id'] : undefined;
  return typeof id === 'string' ? id : '';
}

export function splitFragment(uri: string): [address: string, fragment: string] {
  const at = uri.indexOf('#');
  if (at < 0) return [uri, ''];
  try {
    return [uri.slice(0, at), decodeURIComponent(uri.slice(at + 1))];
  } catch {
    // Some generators do not escape a `%` in a definition's name.
    return [uri.slice(0, at), uri.slice(at + 1)];
  }
}

function resolveUri(address: string, base: string): string | undefined {
  return URL.canParse(address, base) ? splitFragment(new URL(address, base).href)[0] : undefined;
}
