import type { Bookmark } from './bookmark.ts';
import type { Entry } from './entry.ts';
import type { Listing, Trail } from './folder.ts';
import { byAge, type History } from './history.ts';
import type { LogFile } from './log-file.ts';
import { compareNames, compressionOf, counterOf } from './names.ts';

/** The file that is being read. It is held open, so that it can be read to its end even once it is deleted. */
export interface CurrentFile {
  readonly file: LogFile;
  readonly bookmark: Bookmark;
  /** Whether this is a copy of the file that the writer had. */
  readonly isCopy: boolean;
}

/** One listing of the folder, compared with the history, and what the code that interprets it needs. */
export interface Scan extends Listing {
  readonly trail: Trail;
  readonly history: History;
  /** The files beside the live one that are neither in the history nor the current file. */
  readonly unknown: readonly Entry[];
  /** How long a file must be unchanged before its writer is taken to be done with it. */
  readonly waitMs: number;
  /** Lists every file of the folders, whatever its name. */
  everything(): Promise<Entry[]>;
  warn(message: string): void;
}

/** Sorts files into the order in which they were written. Names decide only between files with the same time. */
export function oldestFirst(entries: readonly Entry[], { trail, target }: Scan): Entry[] {
  const { origin = target, seenAt = origin } = trail;
  // Times count up. Counters go on as they did from the current file, and otherwise count down, as logrotate's do.
  const countsDown = ({ path }: Entry): boolean =>
    origin === target &&
    counterOf(path) !== undefined &&
    (seenAt === origin || compareNames(seenAt, path) > 0);
  const sorted = entries.toSorted(
    (a, b) => byAge(a, b) || compareNames(a.path, b.path) * (countsDown(a) ? -1 : 1),
  );
  // Some rotators stamp a file with the time of its compression. They all compress the oldest files first.
  const isRestamped = ({ path, modifiedMs, bornMs }: Entry): boolean =>
    compressionOf(path) !== undefined && modifiedMs >= bornMs;
  const firstPlain = sorted.findIndex(({ path }) => !compressionOf(path));
  const rest = firstPlain < 0 ? [] : sorted.splice(firstPlain);
  return [...sorted, ...rest.filter(isRestamped), ...rest.filter((entry) => !isRestamped(entry))];
}
