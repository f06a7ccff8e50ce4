import { HighwaterError } from '@highwater/protocol/portable';

/** Past this, Node's timers fire at once. */
const MAX_OPTION = 2 ** 31 - 1;

export function checkNumbers(min: number, options: Record<string, number>): void {
  for (const [name, value] of Object.entries(options)) {
    if (Number.isInteger(value) && value >= min && value <= MAX_OPTION) continue;
    throw new HighwaterError(
      'INVALID_CONFIG',
      `${name} is ${shown(value)}. Use a whole number from ${min} to ${MAX_OPTION}.`,
    );
  }
}

export function isWholeNumber(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

export function misuse(message: string): HighwaterError {
  return new HighwaterError('INVALID_REQUEST', message);
}

/** Refuses a value that is none of the choices, such as the text 'false' for a boolean. */
export function checkChoice(name: string, value: unknown, choices: readonly unknown[]): void {
  if (choices.includes(value)) return;
  throw new HighwaterError(
    'INVALID_CONFIG',
    `${name} is ${shown(value)}. Use ${choices.map(shown).join(' or ')}.`,
  );
}

export function checkFunctions(options: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined || typeof value === 'function') continue;
    throw new HighwaterError('INVALID_CONFIG', `${name} is ${shown(value)}. Use a function.`);
  }
}

/** A value as a message shows it, so that the text '1' differs from the number. */
export function shown(value: unknown): string {
  if (typeof value === 'string') return `'${value}'`;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return 'a function';
  return typeof value === 'object' && value !== null ? 'an object' : String(value);
}

/** Also true for a promise of another realm or library. */
export function isThenable<T>(value: T | PromiseLike<T>): value is PromiseLike<T> {
  return typeof (value as PromiseLike<T> | undefined)?.then === 'function';
}

/** Whether the value is a promise. If so, its rejection no longer counts as unhandled. */
export function silencePromise<T>(value: T | PromiseLike<T>): value is PromiseLike<T> {
  if (!isThenable(value)) return false;
  Promise.resolve(value).catch(() => {});
  return true;
}

/** For the result of a user's function where nothing can wait. Its rejection must not end the process. */
export function notAsync<T>(result: T | PromiseLike<T>, who: string): T {
  if (!silencePromise(result)) return result;
  throw new TypeError(`${who} returned a promise, and must be synchronous here.`);
}
