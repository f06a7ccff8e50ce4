import { pipeline } from 'node:stream/promises';
import { HighwaterError } from '@highwater/protocol';

/** Prints at the reader's pace, and stops quietly when the reader closes the pipe, as `head` does. */
export async function printLines(lines: Iterable<string> | AsyncIterable<string>): Promise<void> {
  async function* terminated(): AsyncIterable<string> {
    for await (const line of lines) yield `${line}\n`;
  }
  try {
    await pipeline(terminated, process.stdout, { end: false });
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'EPIPE') throw error;
  }
}

/** Reports an error that does not stop the command, which goes on and then exits with code 1. */
export function reportError(message: string): void {
  console.error(`error: ${message}`);
  process.exitCode = 1;
}

/** Acts once on each name. An error for one is reported, and does not stop the others. */
export async function forEachName<T>(
  names: readonly string[],
  act: (name: string) => Promise<T>,
): Promise<T[]> {
  const results: T[] = [];
  for (const name of new Set(names)) {
    try {
      results.push(await act(name));
    } catch (error) {
      if (!(error instanceof HighwaterError)) throw error;
      reportError(error.message);
    }
  }
  return results;
}
