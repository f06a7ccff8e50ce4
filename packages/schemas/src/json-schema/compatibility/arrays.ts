import { ANYTHING, closureOf, inPlaceChildrenOf, type Subschema } from '../subschema.ts';
import { type Comparer, compareCount, stricter, Written } from './written.ts';

/** The schemas of the first items, and that of all later ones. */
type Layout = Pick<Subschema, 'prefixItems' | 'items'>;

export function* compareArrays(comparer: Comparer, reader: Subschema, written: Written): Iterable<string> {
  const layouts = written.parts.flatMap((part) => layoutsOf(part, 'writer'));
  const itemAt = (index: number) => new Written(layouts.map((layout) => schemaAt(layout, index)));
  const longestPrefix = prefixLength(layouts);
  let maxItems = written.count('maxItems');
  for (let index = 0; index <= longestPrefix && index < maxItems; index++)
    if (comparer.isImpossible(itemAt(index))) maxItems = index;

  yield* compareCount(reader, 'minItems', written.count('minItems'));
  yield* compareCount(reader, 'maxItems', maxItems);
  if (reader.uniqueItems && maxItems > 1 && !written.parts.some((part) => part.uniqueItems))
    yield stricter(reader, 'uniqueItems', 'unique items');
  for (const layout of layoutsOf(reader, 'reader')) {
    const last = Math.max(longestPrefix, prefixLength([layout]));
    for (let index = 0; index <= last && index < maxItems; index++)
      yield* comparer.compare(schemaAt(layout, index), itemAt(index));
  }

  const { contains, minContains = 1, maxContains = Number.POSITIVE_INFINITY } = reader;
  if (!contains) return;
  const hasEnough = (part: Subschema) =>
    part.contains &&
    (part.minContains ?? 1) >= minContains &&
    comparer.covers(contains, new Written([part.contains]));
  const hasFewEnough = (part: Subschema) =>
    part.contains &&
    (part.maxContains ?? Number.POSITIVE_INFINITY) <= maxContains &&
    comparer.covers(part.contains, new Written([contains]));
  if (minContains > 0 && !written.parts.some(hasEnough))
    yield stricter(reader, 'contains', `at least ${minContains} of these items`);
  if (maxContains < maxItems && !written.parts.some(hasFewEnough))
    yield stricter(reader, 'maxContains', `at most ${maxContains} of the items that "contains" describes`);
}

function schemaAt(layout: Layout, index: number): Subschema | undefined {
  return layout.prefixItems?.[index] ?? layout.items;
}

function prefixLength(layouts: readonly Layout[]): number {
  return Math.max(0, ...layouts.map((layout) => layout.prefixItems?.length ?? 0));
}

/** `unevaluatedItems` is taken to reach all that it may for a reader, and only what it must for a writer. */
function layoutsOf(schema: Subschema, side: 'reader' | 'writer'): Layout[] {
  if (!schema.unevaluatedItems) return [schema];
  const evaluators = closureOf([schema], side === 'writer' ? inPlaceChildrenOf : undefined);
  const evaluatesAny = (part: Subschema) =>
    part.items || (part !== schema && part.unevaluatedItems) || (side === 'writer' && part.contains);
  if (evaluators.some(evaluatesAny)) return [schema];
  const prefixItems = new Array<Subschema>(prefixLength(evaluators)).fill(ANYTHING);
  return [schema, { prefixItems, items: schema.unevaluatedItems }];
}
