import { nowMs } from '../../../support/time.ts';
import type { Options } from '../options.ts';
import type { Outcome } from '../run.ts';
import { clock, count } from './format.ts';

/** One line that a terminal redraws under the others. A pipe gets it every ten seconds. */
export function showProgress(outcome: Outcome, { duration }: Options) {
  const { stdout } = process;
  const erase = stdout.isTTY ? '\r\x1b[K' : '';
  const elapsed = () => clock(outcome.meter ? nowMs() - outcome.meter.startMs : 0);
  function draw() {
    const { written = 0, read = 0 } = outcome.meter?.totals ?? {};
    const counts = `${count(written)} written, ${count(read)} read, ${outcome.episodes.length} faults`;
    const line = `${elapsed()} of ${clock(duration)}  ${counts}  ${outcome.phase}`;
    stdout.write(stdout.isTTY ? erase + line.slice(0, (stdout.columns || 80) - 1) : `${line}\n`);
  }
  const timer = setInterval(draw, stdout.isTTY ? 250 : 10_000);
  return {
    print: (line: string) => void stdout.write(`${erase}${elapsed()} ${line}\n`),
    stop() {
      clearInterval(timer);
      stdout.write(erase);
    },
  };
}
