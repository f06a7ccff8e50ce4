import { randomInt } from 'node:crypto';
import { Command, InvalidArgumentError, Option } from 'commander';
import { FAULTS } from './faults/index.ts';
import type { ChosenFault } from './faults/schedule.ts';

export interface Options {
  seed: number;
  /** In milliseconds. */
  duration: number;
  shape: { replicas: number; minimum: number };
  faults: ChosenFault[];
  acks: 'all' | '1';
  unclean: boolean;
  java: boolean;
  rate: number;
  report: string;
}

const SHAPES = ['3/2', '2/1', '5/3'];
const MAX_RATE = 5000;

function refuse(advice: string): never {
  throw new InvalidArgumentError(advice);
}

const wholeNumber = (min: number, max: number) => (text: string) =>
  /^\d+$/.test(text) && Number(text) >= min && Number(text) <= max
    ? Number(text)
    : refuse(`Use a whole number from ${min} to ${max}.`);

function parseTime(text: string) {
  const [, amount, unit = 's'] = /^(\d+(?:\.\d+)?)(s|m|h)?$/.exec(text) ?? [];
  const ms = Number(amount) * { s: 1000, m: 60_000, h: 3_600_000 }[unit];
  return ms > 0 && ms <= 4 * 3_600_000 ? ms : refuse('Use a time such as 90s or 30m, of at most 4h.');
}

function parseShape(text: string) {
  if (!SHAPES.includes(text)) refuse(`Use one of ${SHAPES.join(', ')}.`);
  const [replicas, minimum] = text.split('/').map(Number);
  return { replicas, minimum };
}

function parseFaults(text: string) {
  return text.split(',').map((entry) => {
    const [name, length] = entry.trim().split(':');
    const fault = FAULTS.find((candidate) => candidate.name === name);
    if (!fault) refuse(`There is no fault "${name}". Choose from: ${FAULTS.map((f) => f.name).join(', ')}.`);
    return { fault, lengthMs: length === undefined ? undefined : parseTime(length) };
  });
}

export function parseOptions(): Options {
  const allFaults = FAULTS.map((fault) => ({ fault }));
  return new Command('npm run chaos --')
    .description('Breaks a local cluster under load, and checks what its clients saw.')
    .option('--seed <number>', 'decides the faults', wholeNumber(0, 2 ** 48), randomInt(1_000_000))
    .addOption(
      new Option('--duration <time>', 'how long faults go on').argParser(parseTime).default(120_000, '2m'),
    )
    .addOption(
      new Option('--shape <replicas/minimum>', SHAPES.join(', '))
        .argParser(parseShape)
        .default(parseShape('3/2'), '3/2'),
    )
    .addOption(
      new Option('--faults <name[:time],…>', FAULTS.map(({ name }) => name).join(', '))
        .argParser(parseFaults)
        .default(allFaults, 'all'),
    )
    .addOption(new Option('--acks <level>', 'of the HTTP writers').choices(['all', '1']).default('all'))
    .option('--unclean', 'allow unclean leader election', false)
    .option('--java', 'also run transfers on the Java client (needs a JDK and Maven)', false)
    .option(
      '--rate <records>',
      'written each second, besides the transfers and jobs',
      wholeNumber(10, MAX_RATE),
      200,
    )
    .option('--report <file>', 'where the HTML report goes', 'chaos-report.html')
    .exitOverride(({ exitCode }) => process.exit(exitCode && 2))
    .parse()
    .opts();
}
