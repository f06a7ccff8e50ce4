// Decides whether a reader accepts every value that a writer allows. What cannot be proved counts as incompatible.

import { stringifyExactJson } from '../../exact-json.ts';
import { InvalidValue } from '../../format.ts';
import { quote } from '../../quoting.ts';
import { KIND, NUMBERS, type Subschema } from '../subschema.ts';
import type { Validator } from '../validator.ts';
import { describeKinds, describeValues } from '../wording.ts';
import { compareArrays } from './arrays.ts';
import { compareCombinators } from './combinators.ts';
import { Likeness } from './likeness.ts';
import { Memo, type Reasons } from './memo.ts';
import { compareObjects } from './objects.ts';
import { compareNumerics, compareStrings, hasNoRoom } from './scalars.ts';
import { type Comparer, reason, stricter, Written } from './written.ts';

const MAX_REASONS = 20;
/** Unions inside `allOf` multiply, so the work needs a limit. A step is one of the writer's subschemas in one question. */
const MAX_STEPS = 300_000;

export class Comparison implements Comparer {
  readonly likeness = new Likeness();
  readonly #validators: readonly Validator[];
  readonly #memo = new Memo();
  #stepsLeft = MAX_STEPS;

  constructor(validators: readonly Validator[]) {
    this.#validators = validators;
  }

  run(reader: Subschema, writer: Subschema): string[] {
    try {
      return [...this.compare(reader, new Written([writer]))];
    } catch (error) {
      if (!(error instanceof RangeError || error instanceof InvalidValue)) throw error;
      return [
        reason('#', `the schemas nest too deeply, or take more than ${MAX_STEPS} steps, to be compared`),
      ];
    }
  }

  covers(reader: Subschema | undefined, written: Written): boolean {
    return this.compare(reader, written).length === 0;
  }

  compare(reader: Subschema | undefined, written: Written): Reasons {
    if (!reader || this.likeness.isEmpty(reader)) return [];
    this.#stepsLeft -= 1 + written.parts.length;
    if (this.#stepsLeft < 0) throw new RangeError('The comparison is out of steps');
    if (written.parts.some((part) => this.likeness.isSame(reader, part))) return [];
    return this.#memo.answer(`${reader.id} ${written.key}`, () =>
      [...new Set(this.#findReasons(reader, written))].slice(0, MAX_REASONS),
    );
  }

  isImpossible(written: Written): boolean {
    if (written.kinds === 0 || written.parts.some(({ not }) => not && this.likeness.isEmpty(not)))
      return true;
    if (!(written.kinds & ~NUMBERS) && hasNoRoom(written)) return true;
    return written.candidates()?.every((value) => !this.#fitsAll(written.parts, value)) ?? false;
  }

  *#findReasons(reader: Subschema, written: Written): Iterable<string> {
    if (this.isImpossible(written)) return;
    const candidates = written.candidates();
    if (candidates) {
      const lost = candidates.filter(
        (value) => !this.#fitsAll([reader], value) && this.#fitsAll(written.parts, value),
      );
      for (const value of lost.slice(0, MAX_REASONS))
        yield reason(reader.place, `the reader does not accept ${quote(value)}, which the writer allows`);
      return;
    }
    for (const part of reader.allOf ?? []) yield* this.compare(part, written);
    if (!this.likeness.onlyRefers(reader)) yield* this.#compareEachBranch(reader, written);
  }

  /** Takes the writer's unions apart, since the reader may accept each branch for a different reason. */
  *#compareEachBranch(reader: Subschema, written: Written): Iterable<string> {
    const unions = written.parts
      .flatMap(({ place, anyOf, oneOf }) =>
        [anyOf, oneOf].flatMap((branches) => (branches ? [{ place, branches }] : [])),
      )
      .filter(({ branches }) => !branches.some((branch) => written.parts.includes(branch)));
    const union = unions.find(({ place }) => place === reader.place) ?? unions[0];
    if (!union) return yield* this.#compareKeywords(reader, written);
    // With several unions, the combinations of their branches are a last resort.
    if (unions.length > 1 && [...this.#compareKeywords(reader, written)].length === 0) return;
    for (const branch of union.branches) {
      const reasons = this.compare(reader, written.and(branch));
      yield* reasons;
      if (reasons.length > 0 && unions.length > 1) return;
    }
  }

  *#compareKeywords(reader: Subschema, all: Written): Iterable<string> {
    const lostKinds = all.kinds & ~reader.kinds;
    if (lostKinds) {
      const lost = lostKinds === KIND.fraction ? 'a number that is not whole' : describeKinds(lostKinds);
      yield reason(reader.place, `the reader does not accept ${lost}, which the writer allows`);
    }
    const written = all.only(reader.kinds);
    if (written.kinds === 0) return;
    if (reader.values) yield stricter(reader, 'enum', describeValues([...reader.values.values()]));
    if (written.kinds & KIND.string) yield* compareStrings(reader, written);
    if (written.kinds & NUMBERS) yield* compareNumerics(reader, written);
    if (written.kinds & KIND.array) yield* compareArrays(this, reader, written);
    if (written.kinds & KIND.object) yield* compareObjects(this, reader, written);
    yield* compareCombinators(this, reader, written);
  }

  #fitsAll(schemas: readonly Subschema[], value: unknown): boolean {
    const json = Buffer.from(stringifyExactJson(value));
    this.#stepsLeft -= schemas.length;
    return schemas.every((schema) => {
      // Only `ANYTHING` is in neither schema.
      const validator = this.#validators.find((each) => each.has(schema));
      return !validator?.errorsOf(validator.read(json), schema);
    });
  }
}
