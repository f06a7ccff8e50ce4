// Checks of what users pass to the client.

import { HighwaterError } from '@highwater/protocol/portable';

/** Node's timers fire at once when given a longer delay than this. */
const MAX_OPTION = 2 ** 31 - 1;

export function checkNumbers(min: number, options: Record<string, number>, max = MAX_OPTION): void {
  for (const [name, value] of Object.entries(options)) {
    if (Number.isInteger(value) && value >= min && value <= max) continue;
    throw invalidConfig(`${name} is ${shown(value)}. Use a whole number from ${min} to ${max}.`);
  }
}

export function isWholeNumber(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

/** The error for a wrong option of a constructor. */
export function invalidConfig(message: string): HighwaterError {
  return new HighwaterError('INVALID_CONFIG', message);
}

/** The error for a call that is wrong in itself, or at this moment. */
export function misuse(message: string): HighwaterError {
  return new HighwaterError('INVALID_REQUEST', message);
}

/** Refuses a value that is none of the choices, such as the text 'false' for a boolean. */
export function checkChoice(name: string, value: unknown, choices: readonly unknown[]): void {
  if (choices.includes(value)) return;
  throw invalidConfig(`${name} is ${shown(value)}. Use ${choices.map(shown).join(' or ')}.`);
}

export function checkFunctions(options: Record<string, unknown>): void {
  for (const [name, value] of Object.entries(options)) {
    if (value === undefined || typeof value === 'function') continue;
    throw invalidConfig(`${name} is ${shown(value)}. Use a function.`);
  }
}

/** Writes a value for an error message, so that the text '1' differs from the number. */
export function shown(value: unknown): string {
  if (typeof value === 'string') return `'${value}'`;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return 'a function';
  return typeof value === 'object' && value !== null ? 'an object' : String(value);
}

/** Unlike `instanceof Promise`, this also recognises a promise of another realm or library. */
export function isThenable<T>(value: T | PromiseLike<T>): value is PromiseLike<T> {
  return typeof (value as PromiseLike<T> | undefined)?.then === 'function';
}

/** Returns whether the value is a promise. If it is, its rejection no longer counts as unhandled. */
export function silencePromise<T>(value: T | PromiseLike<T>): value is PromiseLike<T> {
  if (!isThenable(value)) return false;
  Promise.resolve(value).catch(() => {});
  return true;
}

/**
 * Refuses a promise from a user's function that must be synchronous, and keeps its rejection from ending the process.
 */
export function notAsync<T>(result: T | PromiseLike<T>, who: string): T {
  if (!silencePromise(result)) return result;
  throw new TypeError(`${who} returned a promise, and must be synchronous here.`);
}
