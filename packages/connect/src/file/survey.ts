import type { Entry } from './entry.ts';
import type { Listing, Trail } from './folder.ts';
import { byAge, type History } from './history.ts';
import type { LogFile } from './log-file.ts';
import { compareNames, compressionOf, counterOf } from './names.ts';
import type { Place } from './place.ts';

/** The file that is being read. It is held open, so that it can be read to its end even once it is deleted. */
export interface Current {
  readonly file: LogFile;
  readonly place: Place;
  /** Whether it is a copy of the file that the writer had. */
  readonly isCopy: boolean;
}

/** One look at the folder, with all that is needed to decide what it means. */
export interface Survey extends Listing {
  readonly trail: Trail;
  readonly history: History;
  /** The files beside the live one that are neither in the history nor the current file. */
  readonly unknown: readonly Entry[];
  /** How long a file must be unchanged before its writer is taken to be done with it. */
  readonly waitMs: number;
  /** Every file of the folders, whatever its name. */
  everything(): Promise<Entry[]>;
  warn(message: string): void;
}

/** In the order in which they were written. Names decide only within one tick of the clock. */
export function oldestFirst(entries: readonly Entry[], { trail, target }: Survey): Entry[] {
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
