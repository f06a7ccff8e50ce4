import { isPlainObject } from './same-data.ts';

/** The keywords of JSON Schema that the client reads or changes. A boolean reads as a node with none of them. */
export interface SchemaNode {
  $ref?: string;
  definitions?: Record<string, SchemaNode>;
  $defs?: Record<string, SchemaNode>;
  type?: string | string[];
  const?: unknown;
  enum?: unknown[];
  format?: string;
  pattern?: string;
  minLength?: number;
  maxLength?: number;
  multipleOf?: number;
  minItems?: number;
  prefixItems?: SchemaNode[];
  propertyNames?: SchemaNode;
  patternProperties?: Record<string, SchemaNode>;
  properties?: Record<string, SchemaNode>;
  required?: string[];
  additionalProperties?: SchemaNode | false;
  items?: SchemaNode | SchemaNode[];
  additionalItems?: SchemaNode | false;
  allOf?: SchemaNode[];
  anyOf?: SchemaNode[];
  oneOf?: SchemaNode[];
}

/** Finds the one branch of a union or a wrapper that can hold an object or an array. */
type Chooser = (value: object) => SchemaNode | undefined;

const SCALAR_TYPES = ['string', 'number', 'integer', 'boolean', 'null'];

/**
 * A schema whose objects forbid the fields that they do not list. An open object allows any value under a new name, so
 * a version that adds even an optional field could not read all that it wrote.
 *
 * Writers must then leave such fields out, which `prune` does. An object stays open where a value does not show which
 * object it is, as in an intersection or in a union with no discriminator.
 */
export class ClosedSchema {
  readonly root: SchemaNode;
  readonly #closed = new Set<SchemaNode>();
  readonly #choosers = new Map<SchemaNode, Chooser>();

  /** Changes `root` in place. */
  constructor(root: SchemaNode) {
    this.root = root;
    const nodes = this.#reachableFrom([root]);
    const unclear: SchemaNode[] = [];
    for (const node of nodes) {
      const branches = this.#branchesOf(node);
      const chooser = branches.length > 0 && this.#chooserOf(node, branches);
      if (chooser) this.#choosers.set(node, chooser);
      else unclear.push(...branches);
    }
    const open = this.#reachableFrom(unclear);
    for (const node of nodes) {
      if (!node.properties || node.additionalProperties !== undefined || open.has(node)) continue;
      node.additionalProperties = false;
      this.#closed.add(node);
    }
  }

  /** Copies only the parts of a JSON value that lose a field. */
  prune(value: unknown, node: SchemaNode | false | undefined = this.root): unknown {
    if (!node || typeof value !== 'object' || value === null) return value;
    const chooser = this.#choosers.get(node);
    if (chooser) return this.prune(value, chooser(value) ?? false);
    if (Array.isArray(value)) return this.#pruneItems(value, node);
    return isPlainObject(value) ? this.#pruneFields(value, node) : value;
  }

  #pruneItems(value: unknown[], { items = [], additionalItems = false }: SchemaNode): unknown[] {
    const kept = value.map((item, index) =>
      this.prune(item, Array.isArray(items) ? (items[index] ?? additionalItems) : items),
    );
    return kept.every((item, index) => item === value[index]) ? value : kept;
  }

  #pruneFields(value: Record<string, unknown>, node: SchemaNode): unknown {
    const { properties = {}, additionalProperties = false } = node;
    let kept = value;
    for (const name of Object.keys(value)) {
      const isListed = Object.hasOwn(properties, name);
      const isStripped = !isListed && this.#closed.has(node);
      const field = this.prune(value[name], isListed ? properties[name] : additionalProperties);
      if (!isStripped && field === value[name]) continue;
      if (kept === value) kept = { ...value };
      if (isStripped) delete kept[name];
      else kept[name] = field;
    }
    return kept;
  }

  #chooserOf(node: SchemaNode, branches: SchemaNode[]): Chooser | undefined {
    if (node.allOf && branches.length > 1) return undefined;
    const holders = branches.filter(
      ({ type }) => ![type].flat().every((one) => SCALAR_TYPES.includes(one ?? '')),
    );
    if (holders.length <= 1) return () => holders[0];
    const objects = holders.map((holder) => this.#targetOf(holder) ?? holder);
    for (const name of objects[0]?.required ?? []) {
      const tags = objects.map(({ properties, required }) => {
        const tag = required?.includes(name) ? properties?.[name] : undefined;
        return tag?.const === undefined ? (tag?.enum ?? []) : [tag.const];
      });
      const byTag = new Map(tags.flatMap((own, index) => own.map((tag) => [tag, objects[index]] as const)));
      if (tags.every((own) => own.length > 0) && byTag.size === tags.flat().length)
        return (value) => byTag.get((value as Record<string, unknown>)[name]);
    }
    return undefined;
  }

  #branchesOf(node: SchemaNode): SchemaNode[] {
    return [this.#targetOf(node) ?? [], node.allOf ?? [], node.anyOf ?? []].flat();
  }

  #targetOf({ $ref }: SchemaNode): SchemaNode | undefined {
    if ($ref === undefined) return undefined;
    const name = $ref.replace('#/definitions/', '').replaceAll('~1', '/').replaceAll('~0', '~');
    return $ref === '#' ? this.root : this.root.definitions?.[name];
  }

  #reachableFrom(starts: SchemaNode[]): Set<SchemaNode> {
    const reached = new Set(starts);
    for (const node of reached) {
      const { properties = {}, additionalProperties, items, additionalItems } = node;
      const parts = [Object.values(properties), additionalProperties, items, additionalItems];
      for (const part of [...parts, this.#branchesOf(node)].flat())
        if (typeof part === 'object') reached.add(part);
    }
    return reached;
  }
}
