import { SingleBar } from 'cli-progress';
import { counted, formatBytes } from '../units.ts';

const LINE_INTERVAL_MS = 5000;
/** Moving even an empty partition takes time, so the percentage counts each partition as this many extra bytes. */
const PARTITION_BYTES = 2 ** 20;

export interface Progress {
  readonly done: number;
  readonly count: number;
  readonly copiedBytes: number;
  readonly totalBytes: number;
}

export interface ProgressDisplay {
  show(progress: Progress): void;
  /** Prints a line that stays above the bar. */
  note(line: string): void;
  stop(): void;
}

/**
 * Shows a bar on a terminal. Elsewhere, prints a line every few seconds while there is progress, and one at the
 * end.
 */
export function displayProgress(stream: NodeJS.WriteStream): ProgressDisplay {
  return stream.isTTY ? asBar(stream) : asLines(stream);
}

function percentOf({ done, count, copiedBytes, totalBytes }: Progress): number {
  return Math.floor((100 * (copiedBytes + done * PARTITION_BYTES)) / (totalBytes + count * PARTITION_BYTES));
}

function describe(progress: Progress): string {
  const { done, count, copiedBytes, totalBytes } = progress;
  return `${percentOf(progress)}%  ${formatBytes(copiedBytes)} of ${formatBytes(totalBytes)}  ${done} of ${counted(count, 'partition')}`;
}

function asBar(stream: NodeJS.WriteStream): ProgressDisplay {
  // Without `linewrap`, the library turns off the terminal's line wrapping, and Ctrl-C would leave it off.
  const bar = new SingleBar({
    stream,
    format: '{bar} {text}',
    barsize: 30,
    barCompleteChar: '█',
    barIncompleteChar: '░',
    linewrap: true,
  });
  return {
    show(progress) {
      const payload = { text: describe(progress) };
      if (bar.isActive) bar.update(percentOf(progress), payload);
      else bar.start(100, percentOf(progress), payload);
    },
    note(line) {
      bar.stop();
      stream.write(`${line}\n`);
    },
    stop: () => bar.stop(),
  };
}

function asLines(stream: NodeJS.WriteStream): ProgressDisplay {
  let last = { line: '', atMs: Number.NEGATIVE_INFINITY };
  return {
    show(progress) {
      const line = describe(progress);
      const isDue = progress.done === progress.count || performance.now() - last.atMs >= LINE_INTERVAL_MS;
      if (!isDue || line === last.line) return;
      last = { line, atMs: performance.now() };
      stream.write(`${line}\n`);
    },
    note: (line) => void stream.write(`${line}\n`),
    stop() {},
  };
}
