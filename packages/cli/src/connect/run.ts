import type { Log } from '@highwater/connect';
import { describe, isNamed } from '@highwater/connect/configure';
import { StartupError } from '@highwater/protocol';
import { FileSettings } from '../connection/file-settings.ts';
import { printLines } from '../output.ts';
import { stopRequested } from '../signals.ts';
import { loadConnector } from './load.ts';

export async function runConnect(file: string, isCheck: boolean): Promise<void> {
  const settings = new FileSettings(file, process.env);
  // Node would print an error from a user's module whole, with any secret in it.
  process.on('uncaughtException', (error) => {
    process.stderr.write(`error: ${settings.redact(traceOf(error))}\n`, () => process.exit(1));
  });
  const run = await loadConnector(settings);
  if (isCheck) await printLines([`${file} is valid.`]);
  else {
    const log: Log = (level, message) =>
      console.error(`${new Date().toISOString()} ${level}: ${settings.redact(message)}`);
    const stop = new AbortController();
    void stopRequested().then(() => stop.abort());
    await run({ signal: stop.signal, log }).catch((error) => {
      throw new StartupError(
        settings.redact(isNamed(error, 'ConnectError') ? error.message : traceOf(error)),
      );
    });
  }
  // The exit is explicit, since a user's module may have left a handle open. Pending output is flushed first.
  process.stdout.write('', () => process.stderr.write('', () => process.exit(0)));
}

function traceOf(error: unknown): string {
  return (error instanceof Error && error.stack) || describe(error);
}
