// Writes a schema in the form that Java's Avro library gives it. Serializers send that form when they look a schema
// up, so it has to equal what was registered from a file with other key order or other spellings of the names.
// The text that avsc gives has another order of keys, and lacks logical types and users' properties.

import { sortKeys, stringifyExactJson } from '../exact-json.ts';
import {
  type AvroType,
  type Described,
  type Field,
  isNamed,
  type NamedType,
  namespaceOf,
  type Properties,
  shortNameOf,
} from './types.ts';

/** The `normalized` form also sorts properties and aliases. The `bare` form has only types and names. */
export type Form = 'stored' | 'normalized' | 'bare';

type Members = (readonly [string, unknown])[];

/** The types in `known` are only named. Those that the text defines are added to it. */
export function renderSchema(type: AvroType, form: Form, known: Map<string, NamedType>): string {
  function render(type: AvroType, namespace: string): string {
    if (isNamed(type)) return renderNamed(type, namespace);
    if (type.kind === 'union')
      return `[${type.branches.map((branch) => render(branch, namespace)).join(',')}]`;
    const properties = propertiesOf(type.properties);
    if ('items' in type) {
      const items = `"${type.kind === 'array' ? 'items' : 'values'}":${render(type.items, namespace)}`;
      return `{"type":"${type.kind}",${items}${members(properties)}}`;
    }
    return properties.length === 0 ? `"${type.kind}"` : `{"type":"${type.kind}"${members(properties)}}`;
  }

  function renderNamed(type: NamedType, enclosing: string): string {
    const namespace = namespaceOf(type.name);
    if (known.get(type.name) === type) {
      // A name with no namespace is looked for in the enclosing one first, unless it begins with a dot.
      const isShadowed = namespace === '' && (form === 'bare' || known.has(`${enclosing}.${type.name}`));
      return JSON.stringify(isShadowed ? `.${type.name}` : relativeName(type.name, enclosing));
    }
    known.set(type.name, type);
    const head = members([
      ['name', shortNameOf(type.name)],
      ['namespace', namespace === enclosing ? undefined : namespace],
      ['doc', form === 'bare' ? undefined : type.doc],
    ]);
    const aliases = type.aliases.map((alias) =>
      namespace !== '' && !alias.includes('.') ? `.${alias}` : relativeName(alias, namespace),
    );
    const kind = type.kind === 'record' && type.isError ? 'error' : type.kind;
    return `{"type":"${kind}"${head}${bodyOf(type, namespace)}${members([...propertiesOf(type.properties), aliasesOf(aliases)])}}`;
  }

  function bodyOf(type: NamedType, namespace: string): string {
    if (type.kind === 'fixed') return members([['size', type.size]]);
    if (type.kind === 'enum')
      return members([
        ['symbols', type.symbols],
        ['default', type.defaultSymbol],
      ]);
    return `,"fields":[${type.fields.map((field) => renderField(field, namespace)).join(',')}]`;
  }

  function renderField(field: Field, namespace: string): string {
    const rest = members([
      ['doc', form === 'bare' ? undefined : field.doc],
      ['default', form === 'bare' ? undefined : inForm(field.defaultJson)],
      ['order', field.order === 'ascending' ? undefined : field.order],
      aliasesOf(field.aliases),
      ...propertiesOf(field.properties),
    ]);
    return `{"name":${JSON.stringify(field.name)},"type":${render(field.type, namespace)}${rest}}`;
  }

  function aliasesOf(aliases: Described['aliases']): Members[number] {
    if (form === 'bare' || aliases.length === 0) return ['aliases', undefined];
    return ['aliases', form === 'normalized' ? aliases.toSorted() : aliases];
  }

  function propertiesOf(properties: Properties): Properties {
    if (form === 'normalized') return sortMembers(properties);
    return form === 'bare' ? [] : properties;
  }

  function inForm(json: unknown): unknown {
    return form === 'normalized' ? sortKeys(json) : json;
  }

  return render(type, '');
}

/** Writes out one named type. The types that it uses, which must be in `known`, are only named. */
export function renderDefinition(type: NamedType, form: Form, known: Map<string, NamedType>): string {
  const original = known.get(type.name) as NamedType;
  // A copy is not among the known types, so it is written out.
  const text = renderSchema({ ...type }, form, known);
  known.set(type.name, original);
  return text;
}

/** Each member that has a value comes with a comma before it. */
function members(list: Properties): string {
  return list
    .map(([key, value]) =>
      value === undefined ? '' : `,${JSON.stringify(key)}:${stringifyExactJson(value)}`,
    )
    .join('');
}

function relativeName(fullName: string, namespace: string): string {
  return namespaceOf(fullName) === namespace ? shortNameOf(fullName) : fullName;
}

function sortMembers(list: Properties): Members {
  return list.map(([key, value]) => [key, sortKeys(value)] as const).sort(([a], [b]) => (a < b ? -1 : 1));
}
