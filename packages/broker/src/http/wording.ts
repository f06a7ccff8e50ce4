// Helpers for the messages that tell a client what is wrong with its request.
import { HighwaterError } from '@highwater/protocol';

const MAX_QUOTED_LENGTH = 60;

export function invalidRequest(message: string): HighwaterError {
  return new HighwaterError('INVALID_REQUEST', message);
}

/** A client's text as it appears in a message: quoted, and short. */
export function quote(text: string): string {
  return JSON.stringify(text.length > MAX_QUOTED_LENGTH ? `${text.slice(0, MAX_QUOTED_LENGTH)}…` : text);
}

/** Lists choices as "a, b or c". */
export function oneOf(choices: readonly string[]): string {
  return choices.length < 2 ? choices.join('') : `${choices.slice(0, -1).join(', ')} or ${choices.at(-1)}`;
}

export function wholeNumbers(minimum: number, maximum?: number): string {
  return `a whole number from ${minimum} ${maximum === undefined ? 'up' : `to ${maximum}`}`;
}
