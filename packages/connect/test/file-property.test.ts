import { existsSync } from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { eagerSource, followed } from './followed.ts';

type Log = ReturnType<typeof followed>;

/** How a log is rotated. `nameOf` gives a file's name from its number, and from how many files have come after it. */
interface Scheme {
  how: 'rename' | 'copytruncate' | 'link';
  nameOf(number: number, age: number): string;
}

/** Whether the rotator itself compresses its files, and stamps them with the time of that. */
type Compression = 'at once' | 'after the next rotation' | undefined;

const day = (number: number) => new Date(Date.UTC(2030, 0, 29 + number)).toISOString().slice(0, 10);
const SCHEMES: Record<string, Scheme> = {
  'rename to app.log.1': { how: 'rename', nameOf: (_, age) => `app.log.${age}` },
  'rename to app.1.log': { how: 'rename', nameOf: (_, age) => `app.${age}.log` },
  'rename to a date': { how: 'rename', nameOf: (number) => `app-${day(number)}.log` },
  'copytruncate to app.log.1': { how: 'copytruncate', nameOf: (_, age) => `app.log.${age}` },
  'copytruncate to a date': { how: 'copytruncate', nameOf: (number) => `app-${day(number)}.log` },
  'a link to numbered files': { how: 'link', nameOf: (number) => `logs/out.${number + 8}.log` },
  'a link to a folder a day': { how: 'link', nameOf: (number) => `${day(number)}/out.log` },
};

/** Writes and rotates a log, and keeps the lines that it has written. */
function writerOf(log: Log, { how, nameOf }: Scheme, heading: string, compression: Compression) {
  const written: string[] = [];
  let rotations = 0;
  let unended = '';
  let hasOwnLine = false;
  const pathOf = (number: number) => nameOf(number, rotations - number);

  function begin() {
    log.append('', how === 'link' ? pathOf(rotations) : undefined);
    if (how === 'link') log.link(pathOf(rotations));
    if (heading) log.append(`${heading}\n`);
    if (heading) written.push(heading);
    hasOwnLine = false;
  }
  function write(count: number, length: number, leavesUnended = false) {
    const lines = Array.from({ length: count }, (_, n) => `${written.length + n}`.padEnd(length, '.'));
    const text = `${unended}${lines.join('\n')}\n`;
    const cut = leavesUnended ? text.length - 2 : text.length;
    log.append(text.slice(0, cut));
    unended = text.slice(cut);
    written.push(...lines);
    hasOwnLine = true;
  }
  function rotate() {
    // A copy of a heading alone cannot be told from a backup, and the source says so.
    if (unended || (how === 'copytruncate' && !hasOwnLine)) write(1, 5);
    for (let number = 0; number < rotations; number++) {
      const extension = existsSync(log.at(pathOf(number))) ? '' : '.gz';
      log.rename(pathOf(number) + extension, nameOf(number, rotations + 1 - number) + extension);
    }
    rotations++;
    if (how === 'rename') log.rename('app.log', pathOf(rotations - 1));
    if (how === 'copytruncate') log.copyAndTruncate(pathOf(rotations - 1));
    begin();
    if (compression) compress(false, compression === 'at once' ? 0 : 1);
  }
  /** Compresses the oldest files first, as rotators do. */
  function compress(keepsTime: boolean, spared: number) {
    for (let number = 0; number < rotations - spared; number++)
      if (existsSync(log.at(pathOf(number)))) log.compress(pathOf(number), { keepsTime });
  }
  begin();
  return { written, write, rotate, compress };
}

const step = fc.oneof(
  fc.record({
    kind: fc.constant('write'),
    count: fc.integer({ min: 1, max: 4 }),
    length: fc.constantFrom(5, 700),
    leavesUnended: fc.boolean(),
  }),
  { arbitrary: fc.record({ kind: fc.constant('rotate') }), weight: 2 },
  fc.record({ kind: fc.constant('compress'), spared: fc.nat(1) }),
  fc.record({ kind: fc.constant('stop or start') }),
  fc.record({
    kind: fc.constant('write elsewhere'),
    name: fc.constantFrom('error.log', 'app2.log', 'app-2.log'),
  }),
  { arbitrary: fc.record({ kind: fc.constant('let it run'), ticks: fc.nat(300) }), weight: 2 },
);

test.each(Object.keys(SCHEMES))(
  'random appends, rotations and restarts give each line once: %s',
  async (name) => {
    const setting = fc.record({
      heading: fc.constantFrom('', 'head', 'long head'.padEnd(3_000, '.')),
      compression: fc.constantFrom(undefined, undefined, 'at once', 'after the next rotation'),
      steps: fc.array(step, { minLength: 5, maxLength: 30, size: 'max' }),
    });
    const property = fc.asyncProperty(setting, async ({ heading, compression, steps }) => {
      const log = followed({ sourceOf: eagerSource });
      const writer = writerOf(log, SCHEMES[name], heading, compression);
      log.start();
      await log.until(() => expect(log.state.position).toBeDefined());
      let isRunning = true;
      try {
        for (const step of steps) {
          if (step.kind === 'write') writer.write(step.count, step.length, step.leavesUnended);
          else if (step.kind === 'rotate') writer.rotate();
          else if (step.kind === 'compress') compression ?? writer.compress(true, step.spared);
          else if (step.kind === 'write elsewhere') log.append(`${heading}\nforeign\n`, step.name);
          else if (step.kind === 'let it run')
            for (let tick = 0; tick < step.ticks; tick++) await new Promise(setImmediate);
          else {
            await (isRunning ? log.stop() : log.start());
            isRunning = !isRunning;
          }
        }
        writer.write(1, 5);
        if (!isRunning) log.start();
        await log.has(...writer.written);
        expect(log.state.warnings).toEqual([]);
      } finally {
        await log.stop();
      }
    });
    await fc.assert(property, { seed: 1, numRuns: 15, endOnFailure: true });
  },
);
