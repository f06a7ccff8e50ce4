import {
  HighwaterError,
  MAX_PREVIEWED_VALUES,
  messageOf,
  type ValuePreview,
} from '@highwater/protocol/portable';
import { isThenable, silencePromise } from '../checks.ts';
import type { Connection } from '../connection.ts';
import type { ValidationError } from '../errors.ts';
import { parseJson } from '../json.ts';
import { topicPath } from '../paths.ts';
import { hasCode, pause } from '../retry.ts';
import type { Topic } from '../topic.ts';
import { findChangedMeaning, type Validated } from './changed-meaning.ts';
import { changedMeaningError, readBackError } from './read-back-error.ts';
import { type Rewrite, rewriteOf, shapeOf } from './shape.ts';
import { resultOf, validateValue } from './validation.ts';

/** A longer value goes in a request of its own. */
const MAX_REQUEST_LENGTH = 256 * 1024;
/** The most characters of shapes and examples that are kept for a topic. */
const MAX_KEPT_LENGTH = 1024 * 1024;
/** Roughly what a kept shape costs beyond its text, so that tiny ones are bounded too. */
const SHAPE_OVERHEAD_LENGTH = 256;

/** A value that fits its typed topic, and the JSON that is written for it. */
export interface TypedValue {
  readonly topic: Topic;
  readonly json: string;
}

type Refusals = Map<TypedValue, ValidationError>;

interface Candidate {
  readonly value: TypedValue;
  readonly written: unknown;
  readonly shape: string;
}

/**
 * Checks one topic's typed values as its readers would get them. A topic that enforces Avro or Protobuf gives a value
 * back in one form, which the validator may refuse although it took the form that was written.
 *
 * A broker previews the first value of each shape, and the rest are checked against what that one showed. A value that
 * fails this check is previewed too, so a refusal always rests on a broker's answer.
 */
export class ReadBack {
  readonly #connection: Connection;
  readonly #path: string;
  readonly #maxAgeMs: number;
  readonly #rewrites = new Map<string, Rewrite | undefined>();
  #keptLength = 0;
  #convertsValues = false;
  #staleAtMs = 0;

  constructor(connection: Connection, topic: string, maxAgeMs: number) {
    this.#connection = connection;
    this.#path = `${topicPath(topic)}/value-previews`;
    this.#maxAgeMs = maxAgeMs;
  }

  /** Whether the topic enforced Avro or Protobuf when a broker last said. */
  get convertsValues(): boolean {
    return this.#convertsValues;
  }

  /** Takes fresh metadata, and forgets the shapes, since the schema may have changed. */
  reset(convertsValues: boolean): void {
    this.#convertsValues = convertsValues;
    this.#staleAtMs = performance.now() + this.#maxAgeMs;
    this.#forgetShapes();
  }

  /** Whether the value is known to fit, with no wait for a broker or for an async validator. */
  fitsNow(value: TypedValue): boolean {
    const fits = this.#isExpectedToFit(candidateOf(value));
    return !silencePromise(fits) && fits;
  }

  /** Asks whether the topic converts values, unless that was learned recently. */
  async refresh(leftMs: number): Promise<void> {
    if (performance.now() < this.#staleAtMs) return;
    const preview = await this.#preview([], performance.now() + leftMs);
    if (preview) this.reset(preview.convertsValues);
  }

  /** Resolves to the values that readers would refuse. Those that a broker would refuse are left to the write. */
  async check(values: readonly TypedValue[], leftMs: number): Promise<Refusals> {
    const ended = new AbortController();
    // An async validator may never answer.
    const timeUp = pause(Math.max(1, leftMs), ended.signal).then(() => {
      throw new HighwaterError('REQUEST_TIMED_OUT', 'The check of what readers would get took too long.');
    });
    try {
      return await Promise.race([this.#check(values, performance.now() + leftMs), timeUp]);
    } finally {
      ended.abort();
    }
  }

  async #check(values: readonly TypedValue[], deadlineMs: number): Promise<Refusals> {
    const refusals: Refusals = new Map();
    const examples = new Map<string, Candidate>();
    const others: Candidate[] = [];
    for (const candidate of values.map(candidateOf)) {
      const { shape } = candidate;
      if (this.#rewrites.has(shape) || examples.has(shape)) others.push(candidate);
      else examples.set(shape, candidate);
    }
    await this.#judge([...examples.values()], refusals, deadlineMs);
    const fits = await Promise.all(others.map((candidate) => this.#isExpectedToFit(candidate)));
    const doubtful = others.filter((_, index) => !fits[index]);
    await this.#judge(doubtful, refusals, deadlineMs);
    return refusals;
  }

  #isExpectedToFit({ value, written, shape }: Candidate): boolean | Promise<boolean> {
    const rewrite = this.#rewrites.get(shape);
    if (!rewrite) return this.#rewrites.has(shape);
    const refusal = refusalOf(value.topic, rewrite(written));
    return isThenable(refusal) ? refusal.then((refusal) => !refusal) : !refusal;
  }

  /** Has a broker preview each of the values, and validates what it shows. */
  async #judge(candidates: readonly Candidate[], refusals: Refusals, deadlineMs: number): Promise<void> {
    for (let start = 0; start < candidates.length && this.#convertsValues; ) {
      const preview = await this.#preview(firstTextsOf(candidates, start), deadlineMs);
      if (!preview) return;
      if (!preview.convertsValues) return this.reset(false);
      const judging = preview.values.map(async (json, index) => {
        if (json === null) return;
        const candidate = candidates[start + index] as Candidate;
        const change = await changeOf(candidate.value, json);
        // A rewrite cannot show a changed meaning, so each value of such a shape is previewed.
        if (!change) this.#learn(candidate, json);
        const refusal = change ?? (await refusalOf(candidate.value.topic, parseJson(json)));
        if (refusal) refusals.set(candidate.value, refusal);
      });
      await Promise.all(judging);
      start += preview.values.length;
    }
  }

  #learn({ written, shape }: Candidate, readJson: string): void {
    if (this.#rewrites.has(shape)) return;
    const rewrite = rewriteOf(written, parseJson(readJson));
    const length = SHAPE_OVERHEAD_LENGTH + shape.length + (rewrite ? readJson.length : 0);
    if (length > MAX_KEPT_LENGTH) return;
    if (this.#keptLength + length > MAX_KEPT_LENGTH) this.#forgetShapes();
    this.#keptLength += length;
    this.#rewrites.set(shape, rewrite);
  }

  #forgetShapes(): void {
    this.#rewrites.clear();
    this.#keptLength = 0;
  }

  /** The reply may cover only the first values. It is undefined if the topic is missing, which the write deals with. */
  async #preview(values: readonly string[], deadlineMs: number): Promise<ValuePreview | undefined> {
    try {
      return await this.#connection.send<ValuePreview>({
        method: 'POST',
        path: this.#path,
        body: { values },
        field: 'convertsValues',
        timeoutMs: Math.min(deadlineMs - performance.now(), this.#connection.timeoutMs),
      });
    } catch (error) {
      if (hasCode(error, 'UNKNOWN_TOPIC_OR_PARTITION')) return undefined;
      if (!hasCode(error, 'MESSAGE_TOO_LARGE') || values.length === 0) throw error;
      if (values.length === 1) return { convertsValues: true, values: [null] };
      return this.#preview(values.slice(0, values.length / 2), deadlineMs);
    }
  }
}

/** Checks the typed values of a transaction, which may be for several topics. */
export async function checkReadBack(
  values: readonly (TypedValue | undefined)[],
  readBackOf: (topic: string) => ReadBack,
  leftMs: number,
): Promise<Refusals> {
  const deadlineMs = performance.now() + leftMs;
  const names = new Set<string>();
  for (const value of values) if (value) names.add(value.topic.name);
  const checks = Array.from(names, async (name) => {
    const readBack = readBackOf(name);
    await readBack.refresh(leftMs);
    if (!readBack.convertsValues) return [];
    const own = values.filter((value): value is TypedValue => value?.topic.name === name);
    return [...(await readBack.check(own, deadlineMs - performance.now()))];
  });
  return new Map((await Promise.all(checks)).flat());
}

function candidateOf(value: TypedValue): Candidate {
  const written = parseJson(value.json);
  return { value, written, shape: shapeOf(written) };
}

function firstTextsOf(candidates: readonly Candidate[], start: number): string[] {
  const texts: string[] = [];
  let length = 0;
  for (const { value } of candidates.slice(start, start + MAX_PREVIEWED_VALUES)) {
    length += value.json.length;
    if (length > MAX_REQUEST_LENGTH && texts.length > 0) break;
    texts.push(value.json);
  }
  return texts;
}

/** Gives an error if the validator takes both forms, and makes different things of them. */
async function changeOf({ topic, json }: TypedValue, readJson: string): Promise<ValidationError | undefined> {
  const validate = async (text: string): Promise<Validated> => ({
    input: parseJson(text),
    output: await validateValue(topic, parseJson(text)),
  });
  // A form that the validator refuses is reported by `refusalOf`.
  const [written, read] = await Promise.all([validate(json), validate(readJson)]).catch(() => []);
  const change = written && read && findChangedMeaning(written, read);
  return change && changedMeaningError(topic, change, read?.input);
}

/** A validator that throws would throw for the readers too, so that is a refusal. */
function refusalOf(
  topic: Topic,
  read: unknown,
): ValidationError | undefined | Promise<ValidationError | undefined> {
  const onThrow = (error: unknown): ValidationError =>
    readBackError(topic, [{ message: messageOf(error) }], read);
  const onResult = ({ issues }: Awaited<ReturnType<typeof resultOf>>): ValidationError | undefined =>
    issues && readBackError(topic, issues, read);
  try {
    const result = resultOf(topic, read);
    return isThenable(result) ? Promise.resolve(result).then(onResult, onThrow) : onResult(result);
  } catch (error) {
    return onThrow(error);
  }
}
