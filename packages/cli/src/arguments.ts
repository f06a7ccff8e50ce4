import { StartupError } from '@highwater/protocol';
import { InvalidArgumentError, Option } from 'commander';

export function integerFrom(min: number, max = 2 ** 31 - 1): (text: string) => number {
  return (text) => {
    if (/^\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Use a whole number from ${min} to ${max}.`);
  };
}

/** Makes a parser for an option that can be given many times. */
export function repeated<T>(parse: (text: string) => T): (text: string, earlier?: T[]) => T[] {
  return (text, earlier = []) => [...earlier, parse(text)];
}

export function keyAndValue(text: string): [key: string, value: string] {
  const at = text.indexOf('=');
  if (at < 1) throw new InvalidArgumentError('Use key=value.');
  return [text.slice(0, at).trim(), text.slice(at + 1)];
}

export function overrideOption(description: string): Option {
  return new Option('--override <key=value>', description).argParser(
    repeated((text) => {
      // Commander's own refusal would quote the text, which may be a password.
      if (text.indexOf('=') < 1)
        throw new StartupError('--override takes key=value, and one has no key or no "=".');
      return keyAndValue(text).join('=');
    }),
  );
}
