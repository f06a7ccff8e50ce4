import { quote } from '../../quoting.ts';
import { type Bound, implies, multiplesOf } from '../numbers.ts';
import { KIND, type Subschema } from '../subschema.ts';
import { describeBound } from '../wording.ts';
import { compareCount, stricter, type Written } from './written.ts';

export function* compareStrings(reader: Subschema, written: Written): Iterable<string> {
  yield* compareCount(reader, 'minLength', written.count('minLength'));
  yield* compareCount(reader, 'maxLength', written.count('maxLength'));
  for (const keyword of ['pattern', 'format'] as const) {
    const demand = reader[keyword];
    if (demand !== undefined && !written.parts.some((part) => part[keyword] === demand))
      yield stricter(reader, keyword, `the ${keyword} ${quote(demand)}`);
  }
}

export function* compareNumerics(reader: Subschema, written: Written): Iterable<string> {
  const bounds = boundsOf(written);
  for (const bound of reader.bounds ?? []) {
    if (!bounds.some((each) => implies(each, bound)))
      yield stricter(
        reader,
        bound.side === 1 ? 'minimum' : 'maximum',
        `a number that is ${describeBound(bound)}`,
      );
  }
  if (reader.multipleOf === undefined) return;
  const steps = written.parts.flatMap((part) => part.multipleOf ?? []);
  if (!(written.kinds & KIND.fraction)) steps.push(1);
  if (!steps.some(multiplesOf(reader.multipleOf)))
    yield stricter(reader, 'multipleOf', `a multiple of ${quote(reader.multipleOf)}`);
}

/** Whether the bounds leave no number between them. */
export function hasNoRoom(written: Written): boolean {
  const bounds = boundsOf(written);
  const opposite = ({ side, limit, isExclusive }: Bound): Bound => ({
    side: side === 1 ? -1 : 1,
    limit,
    isExclusive: !isExclusive,
  });
  return bounds.some((a) => bounds.some((b) => implies(a, opposite(b))));
}

/** For integers, "greater than 0" is given as "at least 1". */
function boundsOf(written: Written): Bound[] {
  const bounds = written.parts.flatMap((part) => part.bounds ?? []);
  if (written.kinds & KIND.fraction) return bounds;
  return bounds.map((bound) => {
    const { side, limit, isExclusive } = bound;
    if (typeof limit !== 'number' || Math.abs(limit) >= Number.MAX_SAFE_INTEGER) return bound;
    const inward = side * Math.ceil(side * limit);
    return { side, limit: isExclusive && inward === limit ? inward + side : inward, isExclusive: false };
  });
}
