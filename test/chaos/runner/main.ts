import { appendFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { nowMs } from '../../support/time.ts';
import { type ChaosCluster, prepareCluster } from './cluster/cluster.ts';
import { parseOptions } from './options.ts';
import { renderHtml } from './report/html.ts';
import { showProgress } from './report/progress.ts';
import { summarize } from './report/summary.ts';
import { renderText } from './report/text.ts';
import { type Outcome, runChaos } from './run.ts';

/** npm passes on a Ctrl-C that the terminal has already delivered. */
const SAME_INTERRUPT_MS = 500;

const options = parseOptions();
const reportPath = resolve(process.env.INIT_CWD ?? '.', options.report);
// A path that cannot be written should fail now, not after the run.
mkdirSync(dirname(reportPath), { recursive: true });
writeFileSync(reportPath, '');

const dir = mkdtempSync(join(tmpdir(), 'highwater-chaos-'));
const outcome: Outcome = { phase: 'starting', episodes: [], violations: [], failures: [] };
const progress = showProgress(outcome, options);
let cluster: ChaosCluster | undefined;
let keepsData = false;

process.on('exit', () => {
  void cluster?.kill();
  if (!keepsData) rmSync(dir, { recursive: true, force: true, maxRetries: 10 });
});
const interrupt = new AbortController();
process.on('SIGINT', () => {
  if (interrupt.signal.aborted) {
    if (nowMs() - interrupt.signal.reason > SAME_INTERRUPT_MS) process.exit(130);
    return;
  }
  progress.print('Ending the faults and checking the history. Ctrl-C again quits at once.');
  interrupt.abort(nowMs());
});
process.on('SIGTERM', () => process.exit(143));
process.on('SIGHUP', () => process.exit(129));

function log(line: string) {
  appendFileSync(join(dir, 'logs', 'faults.log'), `${new Date().toISOString()} ${line}\n`);
  progress.print(line);
}

progress.print(`Seed ${options.seed}, with data and logs in ${dir}`);
try {
  cluster = await prepareCluster(dir, options, (message) => {
    outcome.failures.push(message);
    log(message);
  });
  await runChaos({ options, cluster, outcome, log, interrupted: interrupt.signal });
} catch (error) {
  outcome.failures.push(error.message);
}
progress.stop();
const summary = summarize(outcome, options);
keepsData = !summary.passed;
await cluster?.stop();

writeFileSync(reportPath, renderHtml(summary));
const places = [`Report: ${reportPath}`, ...(keepsData ? [`Data and logs: ${dir}`] : [])];
process.stdout.write(`\n${renderText(summary)}\n${places.join('\n')}\n`, () =>
  process.exit(summary.passed ? 0 : 1),
);
