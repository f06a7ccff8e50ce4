// The reader's `anyOf`, `oneOf`, `not` and `if`.

import { closureOf, commonKinds, KIND, type Subschema, tagsOf } from '../subschema.ts';
import { describeKinds } from '../wording.ts';
import { type Comparer, reason, Written } from './written.ts';

export function* compareCombinators(
  comparer: Comparer,
  reader: Subschema,
  written: Written,
): Iterable<string> {
  const { likeness } = comparer;
  for (const keyword of ['anyOf', 'oneOf'] as const) {
    const branches = reader[keyword];
    if (!branches) continue;
    const isSameUnion = ({ [keyword]: own }: Subschema) =>
      own?.length === branches.length &&
      own.every((each, index) => likeness.isSame(branches[index] as Subschema, each));
    if (written.parts.some(isSameUnion)) continue;
    for (const ofOneKind of written.eachKind()) yield* compareUnion(comparer, reader, keyword, ofOneKind);
  }

  if (reader.not && !excludes(comparer, written, reader.not))
    yield reason(reader.not.place, 'the reader refuses these values, and the writer may allow some of them');

  const condition = reader.if;
  if (!condition) return;
  const twins = written.parts.filter((part) => part.if && likeness.isSame(condition, part.if));
  const whenMet = written.and(condition, ...twins.map((twin) => twin.then));
  yield* comparer.compare(reader.then, whenMet);
  yield* comparer.compare(reader.else, written.and(...twins.map((twin) => twin.else)));
}

function* compareUnion(
  comparer: Comparer,
  reader: Subschema,
  keyword: 'anyOf' | 'oneOf',
  written: Written,
): Iterable<string> {
  if (comparer.isImpossible(written)) return;
  const place = `${reader.place}/${keyword}`;
  const branches = reader[keyword] as Subschema[];
  const likely = branches.filter((branch) => mayOverlap(branch, written));
  const match =
    likely.find((branch) => written.parts.some((part) => comparer.likeness.isSame(branch, part))) ??
    likely.find((branch) => comparer.covers(branch, written));
  if (!match) {
    const origin = written.parts.at(-1)?.place;
    const what = `${describeKinds(written.kinds)} that the writer allows${origin ? ` at ${origin.slice(0, 200)}` : ''}`;
    yield reason(place, `no branch of the reader accepts every value that is ${what}`);
    const attempts = likely.map((branch) => comparer.compare(branch, written));
    yield* attempts.sort((a, b) => a.length - b.length)[0] ?? [];
    return;
  }
  if (keyword === 'anyOf') return;
  // Confluent lets a `oneOf` of event types grow, although open objects can seldom be proved distinct. So a branch for
  // objects is a rival only if it takes all of them.
  const isRival = (branch: Subschema) =>
    branch !== match &&
    !excludes(comparer, written, branch) &&
    (written.kinds !== KIND.object || comparer.covers(branch, written));
  const rival = likely.find(isRival);
  if (rival) {
    const both = [match, rival].map((branch) => branches.indexOf(branch)).sort((a, b) => a - b);
    yield reason(
      place,
      `a value of the writer may fit the branches ${both.join(' and ')}, which only "anyOf" allows`,
    );
  }
}

/** It is false if the branch is for other kinds, or has another tag. */
function mayOverlap(branch: Subschema, written: Written): boolean {
  if (!(commonKinds(closureOf([branch])) & written.kinds)) return false;
  if (written.kinds !== KIND.object) return true;
  for (const [name, values] of tagsOf(branch)) {
    const differs = (part: Subschema) => {
      const own = tagsOf(part).get(name);
      return own?.size && ![...own.keys()].some((key) => values.has(key));
    };
    if (written.parts.some(differs)) return false;
  }
  return true;
}

/** Whether none of the values fits `schema`. */
function excludes(comparer: Comparer, written: Written, schema: Subschema): boolean {
  if (comparer.isImpossible(written.and(schema))) return true;
  // A value that fits one branch of the writer's `oneOf` fits none of the others.
  const refused = written.parts.flatMap(({ not, oneOf = [] }) => {
    const chosen = oneOf.find((branch) => written.parts.includes(branch));
    return [...(not ? [not] : []), ...(chosen ? oneOf.filter((branch) => branch !== chosen) : [])];
  });
  return (
    refused.some((each) => comparer.likeness.isSame(each, schema)) ||
    refused.some((each) => comparer.covers(each, new Written([schema], written.kinds)))
  );
}
