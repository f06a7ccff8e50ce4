import { ANYTHING, COUNT_KEYWORDS, childrenOf, type Subschema } from '../subschema.ts';
import { equalityKey } from '../values.ts';
import { Memo } from './memo.ts';

interface Outline {
  /** It is the same number for subschemas with the same rules and the same labels of children. */
  readonly shape: number;
  readonly children: readonly Subschema[];
}

const DIFFERENT = ['different'];

/** Finds the subschemas that say the same, apart from their annotations and from where they were written. */
export class Likeness {
  readonly #memo = new Memo();
  readonly #outlines = new Map<Subschema, Outline>();
  readonly #shapes = new Map<string, number>();

  isSame(a: Subschema, b: Subschema): boolean {
    const [x, y] = [this.#outlineOf(a), this.#outlineOf(b)];
    if (x.shape !== y.shape) return false;
    if (x.children.length === 0) return true;
    const compare = () =>
      x.children.every((child, index) => this.isSame(child, y.children[index] as Subschema)) ? [] : DIFFERENT;
    return this.#memo.answer(`${a.id} ${b.id}`, compare).length === 0;
  }

  isEmpty(schema: Subschema): boolean {
    return this.isSame(schema, ANYTHING);
  }

  /** Whether a subschema says nothing but `allOf` or `$ref`. */
  onlyRefers(schema: Subschema): boolean {
    const { children } = this.#outlineOf(schema);
    return children.length === schema.allOf?.length && rulesKey(schema) === rulesKey(ANYTHING);
  }

  #outlineOf(schema: Subschema): Outline {
    let outline = this.#outlines.get(schema);
    if (!outline) {
      const children = childrenOf(schema).sort(([a], [b]) => (a < b ? -1 : 1));
      const key = rulesKey(schema) + JSON.stringify(children.map(([label]) => label));
      const shape = this.#shapes.get(key) ?? this.#shapes.size;
      this.#shapes.set(key, shape);
      outline = { shape, children: children.map(([, child]) => child) };
      this.#outlines.set(schema, outline);
    }
    return outline;
  }
}

function rulesKey(schema: Subschema): string {
  return JSON.stringify([
    schema.kinds,
    schema.values && [...schema.values.keys()].sort(),
    schema.bounds && equalityKey(schema.bounds),
    schema.multipleOf && equalityKey(schema.multipleOf),
    COUNT_KEYWORDS.map((keyword) => schema[keyword]),
    schema.pattern,
    schema.format,
    schema.uniqueItems,
    [...(schema.required ?? [])].sort(),
    [...(schema.dependentRequired ?? [])],
  ]);
}
