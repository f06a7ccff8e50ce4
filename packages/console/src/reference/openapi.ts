/** The parts of OpenAPI that a broker's document uses. */
export interface Schema {
  type?: string | string[];
  description?: string;
  enum?: unknown[];
  default?: unknown;
  minimum?: number;
  maximum?: number;
  anyOf?: Schema[];
  items?: Schema;
  properties?: Record<string, Schema>;
  required?: string[];
  additionalProperties?: Schema | boolean;
}

export interface Body {
  description?: string;
  content?: Record<string, { schema?: Schema }>;
}

export interface Operation {
  method: string;
  path: string;
  summary: string;
  parameters?: { name: string; in: string; required?: boolean; description?: string; schema: Schema }[];
  requestBody?: Body;
  responses: Record<string, Body>;
}

export interface OpenApi {
  paths: Record<string, Record<string, Omit<Operation, 'method' | 'path'>>>;
}

/** A path goes into the first section whose pattern matches it. */
const SECTIONS = [
  ['Records', /\/(records|stream|producers|transactions)$/],
  ['Topics', /^\/v1\/topics/],
  ['Groups', /^\/v1\/groups/],
  ['Access', /^\/v1\/(users|acls|whoami)/],
  ['Cluster', /./],
] as const;

export function sectionsOf({ paths }: OpenApi): { title: string; operations: Operation[] }[] {
  const all = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      ...operation,
      method: method.toUpperCase(),
      path,
    })),
  );
  return SECTIONS.map(([title]) => ({
    title,
    operations: all.filter(({ path }) => SECTIONS.find(([, pattern]) => pattern.test(path))?.[0] === title),
  }));
}

export function typeOf(schema: Schema): string {
  if (schema.enum) return schema.enum.map((value) => JSON.stringify(value)).join(' | ');
  if (schema.anyOf) return schema.anyOf.map(typeOf).join(' | ');
  if (schema.items) return `list of ${typeOf(schema.items)}`;
  if (typeof schema.additionalProperties === 'object')
    return `map of (${typeOf(schema.additionalProperties)})`;
  return [schema.type ?? 'any JSON'].flat().join(' | ');
}

/** Finds the object schema that a schema is, may be, or is a list of. */
export function objectIn(schema: Schema): Schema | undefined {
  if (Object.keys(schema.properties ?? {}).length > 0) return schema;
  return (schema.anyOf ?? (schema.items ? [schema.items] : [])).map(objectIn).find(Boolean);
}

export function notesOn({ description, minimum, maximum, default: fallback }: Schema): string {
  return [
    description,
    minimum ? `At least ${minimum}.` : '',
    maximum === undefined ? '' : `At most ${maximum}.`,
    fallback === undefined ? '' : `Default: ${JSON.stringify(fallback)}.`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** Writes a curl command with the required fields, for the reader to fill in. */
export function curlFor({ method, path, requestBody }: Operation, base: string, withLogin: boolean): string {
  const schema = requestBody?.content?.['application/json']?.schema;
  const flags = `${method === 'GET' ? '' : ` -X ${method}`}${withLogin ? ' -u USER' : ''}`;
  const url = base + path.replace(/\{(\w+)\}/g, (_, name: string) => name.toUpperCase());
  const body =
    schema && ` \\\n  -H 'Content-Type: application/json' \\\n  -d '${JSON.stringify(exampleOf(schema))}'`;
  return `curl${flags} '${url}'${body ?? ''}`;
}

function exampleOf(schema: Schema): unknown {
  const { type, anyOf: [first] = [], items, properties = {}, required = [] } = schema;
  if (schema.enum) return schema.enum[0];
  if (first) return exampleOf(first);
  if (items) return [exampleOf(items)];
  if (type === 'integer' || type === 'number') return schema.minimum ?? 0;
  if (type === 'boolean') return false;
  if (type !== 'object') return '…';
  return Object.fromEntries(required.map((name) => [name, exampleOf(properties[name] ?? {})]));
}
