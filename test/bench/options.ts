import { Command, InvalidArgumentError, Option } from 'commander';
import { SIDE_NAMES, type SideName } from './kafka/sides.ts';

/** These apply to the comparisons with Kafka. */
export interface Options {
  rounds: number;
  seconds: number;
  /** In seconds. */
  warmUp: number;
  only?: SideName;
  rate?: number;
  producer?: string[];
  charts: boolean;
}

const WARM_UP_PER_RUN_SECOND = 75;

function numberIn(min: number, max: number, { whole = false } = {}) {
  return (text: string) => {
    const isNumber = (whole ? /^\d+$/ : /^\d+(\.\d+)?$/).test(text);
    if (isNumber && Number(text) >= min && Number(text) <= max) return Number(text);
    throw new InvalidArgumentError(`Use a ${whole ? 'whole ' : ''}number from ${min} to ${max}.`);
  };
}

function addSetting(text: string, settings: string[] = []) {
  if (!/^[\w.]+=[^\s=]+$/.test(text)) throw new InvalidArgumentError('Use KEY=VALUE, such as linger.ms=0.');
  return [...settings, text];
}

/** `plain` are the benchmarks that run by default. The name of a set stands for all that are in it. */
export function parseCommandLine(plain: string[], sets: { kafka: string[]; [name: string]: string[] }) {
  const { kafka } = sets;
  const names = [...plain, ...kafka, ...Object.keys(sets)];
  const command = new Command('npm run bench --')
    .argument('[benchmarks...]', `any of ${names.join(', ')} (default: those without Kafka)`)
    .optionsGroup('Options of the comparisons with Kafka:')
    .option('--rounds <count>', 'runs of each side for a figure', numberIn(1, 100, { whole: true }), 5)
    .option('--seconds <seconds>', 'the length of a run', numberIn(0.1, 30), 2)
    .option(
      '--warm-up <seconds>',
      `the longest wait for a side's JIT to go quiet (default: ${WARM_UP_PER_RUN_SECOND} times --seconds)`,
      numberIn(0, 3600),
    )
    .addOption(new Option('--only <side>', 'run one side alone').choices(SIDE_NAMES).conflicts('charts'))
    .option(
      '--rate <records>',
      'records a second in kafka-latency (default: half the lower peak)',
      numberIn(1, 1e6),
    )
    .option('--producer <key=value>', "a setting of Kafka's producer, for both sides; repeatable", addSetting)
    .option('--charts', 'write docs/charts, and print the table as Markdown', false)
    .parse();

  const unknown = command.args.find((name) => !names.includes(name));
  if (unknown)
    command.error(`There is no benchmark "${unknown}". Choose from: ${names.join(', ')}.`, { exitCode: 2 });
  const chosen = command.args.length > 0 ? command.args.flatMap((name) => sets[name] ?? name) : plain;
  const withKafka = chosen.some((name) => kafka.includes(name));
  const given = command.options.find(
    (option) => command.getOptionValueSource(option.attributeName()) === 'cli',
  );
  if (given && !withKafka)
    command.error(`${given.long} applies only to ${kafka.join(', ')}.`, { exitCode: 2 });
  if (withKafka && process.platform !== 'linux')
    command.error('The comparisons with Kafka read CPU times from /proc, so they need Linux.');

  const options = command.opts<Options>();
  options.warmUp ??= options.seconds * WARM_UP_PER_RUN_SECOND;
  return { chosen, options };
}
