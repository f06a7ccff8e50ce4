import type { Admin, ConnectionOptions } from '@highwater/client';
import { type Command, Option } from 'commander';
import type { Parsers } from './arguments.ts';
import { DEFAULT_BOOTSTRAP, resolveConnection } from './connection/resolve.ts';
import { printLines } from './output.ts';

/** The options of every tool that talks to a cluster. */
export interface ClusterOptions {
  /** Where and how to connect. `addClusterOptions` resolves this from the flags, the settings file and the variables. */
  connection: ConnectionOptions;
}

/** The work of a tool. Resolves to the lines that are left to print, or yields lines as it goes. */
export type AdminTask<Options> = (
  admin: Admin,
  options: Options,
) => Promise<string[]> | AsyncIterable<string>;

/** Describes the extra keys of a tool that reads more than its connection from `--command-config`. */
export interface OwnFile {
  /**
   * The tool has `--<client>.config` as Kafka's other name for `--command-config`. The file may also hold the keys of
   * the tool's `--<client>-property`, which overrides the file.
   */
  readonly client: 'producer' | 'consumer';
  readonly known: Parsers;
}

const LOGIN_HELP = `
To log in, set HIGHWATER_USERNAME and HIGHWATER_PASSWORD, or use --command-config.
An https:// address connects with TLS.`;

/** Adds the flags by which a tool connects to a cluster, and resolves them before the tool's action runs. */
export function addClusterOptions(command: Command, own?: OwnFile): Command {
  const option = optionAdder(command);
  command
    .option('--bootstrap-server <host:port,…>', 'brokers to try, in order', DEFAULT_BOOTSTRAP)
    .option('--command-config <file>', "a file of Kafka's client settings, for TLS and the login")
    .option('--ca-file <file>', 'connect with TLS, and trust the certificates in this PEM file');
  if (own) option(`--${own.client}.config <file>`, 'the same as --command-config').conflicts('commandConfig');
  option('--zookeeper [hosts]', '').hideHelp();
  return command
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
        file: options.commandConfig ?? (own && options[`${own.client}.config`]),
        caFile: options.caFile,
        known: own?.known ?? {},
      };
      const { connection, properties } = await resolveConnection(given, process.env);
      command.setOptionValue('connection', connection);
      const name = own && `${own.client}Property`;
      if (name) command.setOptionValue(name, { ...properties, ...options[name] });
    });
}

/** Runs a task with an admin client, and prints its lines. */
export async function runTask<Options extends ClusterOptions>(
  task: AdminTask<Options>,
  options: Options,
): Promise<void> {
  const { Admin } = await import('@highwater/client');
  await using admin = new Admin(options.connection);
  await printLines(await task(admin, options));
}

/** Adds an option to a command, and returns it so that the caller can give it a parser or conflicts. */
export type AddOption = (flags: string, description: string) => Option;

export function optionAdder(command: Command): AddOption {
  return (flags, description) => {
    const option = new Option(flags, description);
    command.addOption(option);
    return option;
  };
}

export interface Actions<Action extends string> {
  /** Adds an option that goes with any action. */
  option: AddOption;
  /** Adds an option that is refused, rather than ignored, with any other action. */
  optionFor(actions: Action[], flags: string, description: string): Option;
  /** Refuses the flags if `faultOf` finds fault with them. Otherwise loads the chosen action's task, and runs it. */
  runChosen<Options extends ClusterOptions>(
    options: Options,
    faultOf: (action: Action, options: Options) => string | undefined,
    load: () => Promise<{ ACTIONS: Record<Action, AdminTask<Options>> }>,
  ): Promise<void>;
}

/** Adds a flag for each action, of which exactly one must be given, and then the flags of `addClusterOptions`. */
export function addActions<Action extends string>(
  command: Command,
  descriptions: Record<Action, string>,
): Actions<Action> {
  const names = Object.keys(descriptions) as Action[];
  const nameOf = (action: Action): string => new Option(`--${action}`).attributeName();
  const option = optionAdder(command);
  const optionFor = (actions: Action[], flags: string, description: string): Option =>
    option(flags, description).conflicts(names.filter((name) => !actions.includes(name)).map(nameOf));

  command.optionsGroup('Actions:');
  for (const name of names) optionFor([name], `--${name}`, descriptions[name]);
  command.optionsGroup('Options:');
  addClusterOptions(command);
  return {
    option,
    optionFor,
    async runChosen(options, faultOf, load) {
      const action =
        names.find((name) => command.getOptionValue(nameOf(name))) ??
        command.error(`error: Give one of --${names.join(', --')}.`);
      const fault = faultOf(action, options);
      if (fault) command.error(`error: ${fault}`);
      await runTask((await load()).ACTIONS[action], options);
    },
  };
}
