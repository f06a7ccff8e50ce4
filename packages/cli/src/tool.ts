import assert from 'node:assert';
import type { ConnectionOptions } from '@highwater/client';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { keyAndValue } from './arguments.ts';
import type { Parsers } from './connection/client-file.ts';
import { DEFAULT_BOOTSTRAP, resolveConnection } from './connection/resolve.ts';

/** What `addClusterOptions` adds to a tool's options. Read it with `connectionOf`. */
export interface ClusterOptions {
  bootstrapServer: string;
}

/** Describes the extra keys of a tool that reads more than its connection from `--command-config`. */
export interface OwnFile {
  /** Kafka's other name for `--command-config`, such as `producer.config`. */
  readonly flag: string;
  /** The option, made by `propertiesOption`, whose keys the file may hold too. The option overrides the file. */
  readonly option: string;
  readonly known: Parsers;
}

const LOGIN_HELP = `
To log in, set HIGHWATER_USERNAME and HIGHWATER_PASSWORD, or use --command-config.
An https:// address connects with TLS.`;

/** Adds the flags by which a tool connects to a cluster, and resolves them before the tool's action runs. */
export function addClusterOptions(command: Command, own?: OwnFile): Command {
  command
    .option('--bootstrap-server <host:port,…>', 'brokers to try, in order', DEFAULT_BOOTSTRAP)
    .option('--command-config <file>', "a file of Kafka's client settings, for TLS and the login")
    .option('--ca-file <file>', 'connect with TLS, and trust the certificates in this PEM file');
  if (own)
    command.addOption(
      new Option(`--${own.flag} <file>`, 'the same as --command-config').conflicts('commandConfig'),
    );
  return command
    .addOption(new Option('--zookeeper [hosts]').hideHelp())
    .on('option:zookeeper', () =>
      command.error(
        'error: Highwater has no ZooKeeper. Name a broker with --bootstrap-server localhost:9092.',
      ),
    )
    .addHelpText('after', LOGIN_HELP)
    .hook('preAction', async () => {
      const options = command.opts();
      const isNamed = command.getOptionValueSource('bootstrapServer') !== 'default';
      const given = {
        bootstrap: isNamed ? options.bootstrapServer : options.brokerList,
        file: options.commandConfig ?? (own && options[own.flag]),
        caFile: options.caFile,
        known: own?.known ?? {},
      };
      const { connection, properties } = await resolveConnection(given, process.env);
      command.setOptionValue('connection', connection);
      if (own) command.setOptionValue(own.option, { ...properties, ...options[own.option] });
    });
}

/** Where and how to connect, for the options of a command that went through `addClusterOptions`. */
export function connectionOf(options: ClusterOptions): ConnectionOptions {
  assert('connection' in options, 'the command lacks addClusterOptions');
  return options.connection as ConnectionOptions;
}

export interface Actions<Action extends string> {
  /** Creates an option that is refused, rather than ignored, with any other action. */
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
