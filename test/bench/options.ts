import { Command, InvalidArgumentError, Option } from 'commander';
import { SIDE_NAMES, type SideName } from './kafka/sides.ts';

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

const WARM_UP_PER_RUN_SECOND = 15;
const KAFKA_OPTIONS = ['--rate', '--producer'];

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

interface Catalogue {
  /** The benchmarks that run by default. */
  plain: string[];
  /** Those of them whose length the options set. */
  adjustable: string[];
  /** The name of a set stands for all that are in it. */
  sets: { kafka: string[]; [name: string]: string[] };
}

export function parseCommandLine({ plain, adjustable, sets }: Catalogue) {
  const { kafka } = sets;
  const names = [...plain, ...kafka, ...Object.keys(sets)];
  const command = new Command('npm run bench --')
    .argument('[benchmarks...]', `any of ${names.join(', ')} (default: those without Kafka)`)
    .optionsGroup(`Options of ${adjustable.join(', ')} and kafka:`)
    .option('--rounds <count>', 'runs of each side for a figure', numberIn(1, 100, { whole: true }), 3)
    .option('--seconds <seconds>', 'the length of a run', numberIn(0.1, 30), 10)
    .option(
      '--warm-up <seconds>',
      `the longest wait for a side's JIT to go quiet (default: ${WARM_UP_PER_RUN_SECOND} times --seconds)`,
      numberIn(0, 3600),
    )
    .addOption(
      new Option('--only <side>', 'run one side alone; highwater also leaves out the other client libraries')
        .choices(SIDE_NAMES)
        .conflicts('charts'),
    )
    .option(
      '--rate <records>',
      'records a second in kafka-latency (default: half the lower peak)',
      numberIn(1, 1e6),
    )
    .option('--producer <key=value>', "a setting of Kafka's producer, for both sides; repeatable", addSetting)
    .option('--charts', 'write docs/charts, and print the tables as Markdown', false)
    .parse();

  const unknown = command.args.find((name) => !names.includes(name));
  if (unknown)
    command.error(`There is no benchmark "${unknown}". Choose from: ${names.join(', ')}.`, { exitCode: 2 });
  const named = command.args.length > 0 ? command.args.flatMap((name) => sets[name] ?? name) : plain;
  const chosen = [...new Set(named)];
  const withKafka = chosen.some((name) => kafka.includes(name));
  for (const option of command.options) {
    if (option.long === '--charts' || command.getOptionValueSource(option.attributeName()) !== 'cli')
      continue;
    const takers = KAFKA_OPTIONS.includes(option.long) ? kafka : [...adjustable, ...kafka];
    if (!chosen.some((name) => takers.includes(name)))
      command.error(`${option.long} applies only to ${takers.join(', ')}.`, { exitCode: 2 });
  }
  if (withKafka && process.platform !== 'linux')
    command.error('The comparisons with Kafka read CPU times from /proc, so they need Linux.');

  const options = command.opts<Options>();
  options.warmUp ??= options.seconds * WARM_UP_PER_RUN_SECOND;
  return { chosen, options };
}
