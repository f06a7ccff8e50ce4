import { type Command, InvalidArgumentError, Option } from 'commander';
import { keyAndValue } from './arguments.ts';

/** What every tool that talks to a cluster takes. */
export function addClusterOptions(command: Command): Command {
  return command
    .option('--bootstrap-server <host:port,…>', 'brokers to try, in order', 'localhost:9092')
    .addOption(new Option('--zookeeper [hosts]').hideHelp())
    .on('option:zookeeper', () =>
      command.error(
        'error: Highwater has no ZooKeeper. Name a broker with --bootstrap-server localhost:9092.',
      ),
    );
}

export interface Actions<Action extends string> {
  /** An option that is refused, rather than ignored, with any other action. */
  onlyWith(actions: Action[], flags: string, description: string): Option;
  chosen(): Action;
}

/** Adds a flag for each action, of which exactly one must be given. */
export function addActions<Action extends string>(
  command: Command,
  descriptions: Record<Action, string>,
): Actions<Action> {
  const names = Object.keys(descriptions) as Action[];
  const nameOf = (action: Action): string => new Option(`--${action}`).attributeName();
  const onlyWith = (actions: Action[], flags: string, description: string): Option =>
    new Option(flags, description).conflicts(names.filter((name) => !actions.includes(name)).map(nameOf));

  command.optionsGroup('Actions:');
  for (const name of names) command.addOption(onlyWith([name], `--${name}`, descriptions[name]));
  command.optionsGroup('Options:');
  const chosen = (): Action =>
    names.find((name) => command.getOptionValue(nameOf(name))) ??
    command.error(`error: Give one of --${names.join(', --')}.`);
  return { onlyWith, chosen };
}

type Parsers = Record<string, (text: string) => unknown>;
export type Properties<Known extends Parsers> = { [Key in keyof Known]?: ReturnType<Known[Key]> };

/** A repeatable `key=value` option. A key that would do nothing is refused. */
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
