import { quote } from '../../quoting.ts';
import { excludeEachOther } from '../patterns.ts';
import { ANYTHING, closureOf, inPlaceChildrenOf, KIND, type Subschema } from '../subschema.ts';
import { type Comparer, compareCount, reason, stricter, Written } from './written.ts';

/** The keywords that say which schemas apply to the property of a given name. */
type ContentModel = Pick<
  Subschema,
  'properties' | 'patternProperties' | 'namePatterns' | 'additionalProperties'
>;

const ADDED_TO_OPEN_MODEL =
  "the reader declares this property and the writer does not, but the writer's content model is open, so its values " +
  'may have anything under that name. To add properties, give the object "additionalProperties": false from its first ' +
  'version on, or use FORWARD compatibility';

export function* compareObjects(comparer: Comparer, reader: Subschema, written: Written): Iterable<string> {
  const models = written.parts.flatMap((part) => modelsOf(part, 'writer'));
  const propertyOf = (name: string) => new Written(models.flatMap((model) => schemasFor(model, name)));
  const mayHave = (name: string) => !comparer.isImpossible(propertyOf(name));
  const declared = new Set(models.flatMap((model) => [...(model.properties?.keys() ?? [])]));

  for (const model of modelsOf(reader, 'reader')) {
    for (const name of new Set([...(model.properties?.keys() ?? []), ...declared])) {
      const property = propertyOf(name);
      for (const schema of schemasFor(model, name)) {
        const reasons = comparer.compare(schema, property);
        if (reasons.length === 0) continue;
        if (schema === model.additionalProperties && schema.kinds === 0)
          yield reason(
            schema.place,
            `the reader's content model is closed, and lacks the writer's property ${quote(name)}`,
          );
        else if (!declared.has(name) && property.parts.every((part) => comparer.likeness.isEmpty(part)))
          yield reason(schema.place, ADDED_TO_OPEN_MODEL);
        else yield* reasons;
      }
    }
    yield* compareUndeclared(comparer, model, models);
  }

  for (const name of reader.required ?? []) {
    // This is Confluent's rule, which expects the reader to fill in the default.
    const hasDefault = new Written([reader.properties?.get(name)]).parts.some((part) => part.hasDefault);
    if (!written.requires(name) && !hasDefault)
      yield stricter(reader, 'required', `the property ${quote(name)}, which has no default`);
  }
  for (const [name, needs] of reader.dependentRequired ?? []) {
    const isGiven = (need: string) =>
      need === name ||
      written.requires(need) ||
      written.parts.some((part) => part.dependentRequired?.get(name)?.includes(need));
    for (const need of mayHave(name) ? needs : [])
      if (!isGiven(need))
        yield reason(
          reader.place,
          `the reader requires ${quote(need)} with ${quote(name)}, and the writer does not`,
        );
  }
  for (const [name, schema] of reader.dependentSchemas ?? []) {
    const own = written.parts.map((part) => part.dependentSchemas?.get(name));
    if (mayHave(name)) yield* comparer.compare(schema, written.only(KIND.object).and(...own));
  }

  const required = new Set(written.parts.flatMap((part) => [...(part.required ?? [])]));
  const isClosed = models.some(
    (model) => model.additionalProperties?.kinds === 0 && !model.patternProperties?.size,
  );
  const most = Math.min(written.count('maxProperties'), isClosed ? declared.size : Number.POSITIVE_INFINITY);
  yield* compareCount(reader, 'minProperties', Math.max(written.count('minProperties'), required.size));
  yield* compareCount(reader, 'maxProperties', most);
  const names = written.parts.map((part) => part.propertyNames);
  yield* comparer.compare(reader.propertyNames, new Written(names, KIND.string));
}

/** Compares the properties whose names neither side declares. One of the writer's models must vouch for them. */
function* compareUndeclared(
  comparer: Comparer,
  reader: ContentModel,
  writers: readonly ContentModel[],
): Iterable<string> {
  const check = (schema: Subschema, sourcesIn: (writer: ContentModel) => (Subschema | undefined)[]) => {
    const attempts = [{}, ...writers].map((writer) =>
      sourcesIn(writer).flatMap((source) => comparer.compare(schema, new Written([source]))),
    );
    return attempts.find((reasons) => reasons.length === 0) ?? (attempts.at(-1) as string[]);
  };
  const patternsOf = (writer: ContentModel, mayOverlap: (source: string) => boolean) =>
    [...(writer.patternProperties ?? [])]
      .filter(([source]) => mayOverlap(source))
      .map(([, schema]) => schema);

  for (const [pattern, schema] of reader.patternProperties ?? []) {
    yield* check(schema, (writer) =>
      writer.patternProperties?.has(pattern)
        ? [writer.patternProperties.get(pattern)]
        : [
            writer.additionalProperties,
            ...patternsOf(writer, (source) => !excludeEachOther(source, pattern)),
          ],
    );
  }
  const rest = reader.additionalProperties;
  if (!rest) return;
  const reasons = check(rest, (writer) => [
    writer.additionalProperties,
    ...patternsOf(writer, (source) => !reader.patternProperties?.has(source)),
  ]);
  if (reasons.length > 0 && rest.kinds === 0)
    yield reason(rest.place, "the reader's content model is closed, and the writer allows other properties");
  else yield* reasons;
}

function schemasFor(model: ContentModel, name: string): Subschema[] {
  const schemas = [model.properties?.get(name)];
  for (const [source, pattern] of model.namePatterns ?? [])
    if (pattern.test(name)) schemas.push(model.patternProperties?.get(source));
  if (!schemas.some(Boolean)) schemas.push(model.additionalProperties);
  return schemas.filter((schema) => schema !== undefined);
}

/** `unevaluatedProperties` is taken to reach all that it may for a reader, and only what it must for a writer. */
function modelsOf(schema: Subschema, side: 'reader' | 'writer'): ContentModel[] {
  if (!schema.unevaluatedProperties) return [schema];
  const evaluators = closureOf([schema], side === 'writer' ? inPlaceChildrenOf : undefined);
  if (evaluators.some((part) => part.additionalProperties || (part !== schema && part.unevaluatedProperties)))
    return [schema];
  const free = (keyword: 'properties' | 'patternProperties') =>
    new Map(evaluators.flatMap((part) => [...(part[keyword]?.keys() ?? [])].map((key) => [key, ANYTHING])));
  const unevaluated: ContentModel = {
    properties: free('properties'),
    patternProperties: free('patternProperties'),
    namePatterns: new Map(evaluators.flatMap((part) => [...(part.namePatterns ?? [])])),
    additionalProperties: schema.unevaluatedProperties,
  };
  return [schema, unevaluated];
}
