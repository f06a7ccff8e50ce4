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

/** A parser for each key that a tool knows. */
export type Parsers = Record<string, (text: string) => unknown>;

export type Properties<Known extends Parsers> = { [Key in keyof Known]?: ReturnType<Known[Key]> };

/** Creates a repeatable `key=value` option. A key that is not in `known` is refused. */
export function propertiesOption(name: string, known: Parsers): Option {
  const keys = Object.keys(known).join(', ');
  return new Option(`--${name} <key=value>`, `one of ${keys}; repeat it for more`).argParser(
    (text, earlier?: object) => {
      const [key, value] = keyAndValue(text);
      const parse = Object.hasOwn(known, key) ? known[key] : undefined;
      if (!parse) throw new InvalidArgumentError(`The keys are ${keys}.`);
      return { ...earlier, [key]: parse(value) };
    },
  );
}

export function oneOf<const Value>(values: Record<string, Value>): (text: string) => Value {
  return (text) => {
    const name = text.trim().toLowerCase();
    if (Object.hasOwn(values, name)) return values[name] as Value;
    throw new InvalidArgumentError(`Use one of ${Object.keys(values).join(', ')}.`);
  };
}

export const trueOrFalse = oneOf({ true: true, false: false });

/** Takes an ISO 8601 time with no zone as UTC, as Kafka's tools do. */
export function withZone(time: string): string {
  return time.replace(/[T ][\d:.,]+$/i, '$&Z');
}
