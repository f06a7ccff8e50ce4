import { HighwaterError } from '@highwater/protocol';

/** Past this, Node's timers fire at once. */
const MAX_OPTION = 2 ** 31 - 1;

export function checkNumbers(min: number, options: Record<string, number>): void {
  for (const [name, value] of Object.entries(options)) {
    if (Number.isInteger(value) && value >= min && value <= MAX_OPTION) continue;
    throw new HighwaterError(
      'INVALID_CONFIG',
      `${name} is ${value}. Use a whole number from ${min} to ${MAX_OPTION}.`,
    );
  }
}

export function isWholeNumber(value: unknown): value is number {
  return Number.isSafeInteger(value) && (value as number) >= 0;
}

export function misuse(message: string): HighwaterError {
  return new HighwaterError('INVALID_REQUEST', message);
}
