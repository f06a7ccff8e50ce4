import { basename, extname, parse } from 'node:path';

const COMPRESSED = /\.(gz|zst|xz|bz2|lz4|lzo|lz|br|zip|7z|Z)$/;
/** Matches a counter or a time, which can span folders, as in `2030/01/31`. */
const NUMBERS = String.raw`\d+(?:[T._:/\\-]+\d+)*`;
/** Matches the numbers at the end of `app.log.1` and `app.log-20300131`. */
const SUFFIX = String.raw`(?:[._-]\d[\dT._:-]*Z?)?`;
/**
 * Matches the numbers in `app.1.log` and `app-2030-01-31.log`, but not in `app2.log` or `app-2.log`, which are usually
 * other programs' logs.
 */
const INFIX = String.raw`(?:\.\d{1,3}|[._-]+(?:20\d\d[._-]?\d\d|\d{10})[\dT._:-]*Z?)`;

const collator = new Intl.Collator('en', { numeric: true });

export function compressionOf(path: string): string | undefined {
  return COMPRESSED.exec(path)?.[1];
}

export function uncompressed(path: string): string {
  return path.replace(COMPRESSED, '');
}

/** Whether a name is one that editors and `sed -i.bak` give to the old version of a file. */
export function isBackupName(path: string): boolean {
  return /(~|\.(bak|backup|orig|save))$/i.test(path);
}

export function compareNames(a: string, b: string): number {
  return collator.compare(uncompressed(a), uncompressed(b));
}

/**
 * Says which paths a log's rotated files may have. A file that came and went at the source's path while nobody was
 * looking has nothing but its name to link it to the log, so the names are learnt from where known files went.
 */
export class RotationNames {
  /** The key is equal for any two objects that give the same answers. */
  readonly key: string;
  /** Whether a known file's path has shown how the files are numbered. */
  readonly hasSeries: boolean;
  readonly #origins: string[];
  readonly #rotation: RegExp;
  readonly #customary: RegExp;

  /**
   * `origin` is where the source's path led when the current file was written, and `target` is where it leads now.
   * `movedTo` is where the current file is now.
   */
  constructor(origin: string, target: string, movedTo: string | undefined) {
    this.#origins = [...new Set([origin, target])];
    const hasMoved = movedTo !== undefined && movedTo !== origin;
    const infixed = this.#origins.map((path) => {
      const extension = extname(path);
      return literal(path.slice(0, path.length - extension.length)) + INFIX + literal(extension);
    });
    const own = this.#origins.map(literal);
    const learnt = [seriesOf(origin, target), seriesOf(target, origin)];
    // Once a rotation has shown its naming, the customary names of other shapes no longer count as rotations.
    const moved = hasMoved ? [renamingOf(origin, uncompressed(movedTo))] : infixed;
    this.#rotation = anyOf([...own, ...learnt, ...moved]);
    this.#customary = anyOf([...own, ...infixed]);
    this.hasSeries = [...learnt, ...moved].some((pattern) => pattern?.includes(NUMBERS));
    this.key = this.#rotation.source;
  }

  /** Whether a new file at this path is read as one of the log's. */
  isRotation(path: string): boolean {
    return this.#rotation.test(uncompressed(path));
  }

  /** Whether a rotation or a person might give this path to one of the log's files, such as `app.log.old`. */
  isPlausible(path: string): boolean {
    return (
      this.isRotation(path) ||
      this.#customary.test(uncompressed(path)) ||
      this.#origins.some((origin) => path.startsWith(origin) && /^[._-]/.test(path.slice(origin.length)))
    );
  }

  /** Whether a file's name is close enough to the log's that listings include it. */
  isSimilar(path: string): boolean {
    return this.isRotation(path) || this.#origins.some((origin) => areAlike(origin, path));
  }
}

/** Whether a file's name extends that of `origin`, or differs from it only in numbers. */
export function areAlike(origin: string, path: string): boolean {
  const name = basename(uncompressed(path));
  const { name: stem, base } = parse(origin);
  const hasStem = name.startsWith(stem) && /^[._-]/.test(name.slice(stem.length));
  return hasStem || lettersOf(name) === lettersOf(base);
}

/** Splits a path at its counter, which is its last number if that is short and no part of a time. */
export function counterOf(path: string): { before: string; count: number; after: string } | undefined {
  const [, before, count, after] = /^(.*\D)([1-9]\d{0,2}|0)([^\d/\\]*)$/s.exec(uncompressed(path)) ?? [];
  if (before === undefined || after === undefined || /\d{2}[T._:-]$/.test(before)) return undefined;
  return { before, count: Number(count), after };
}

/** Makes a pattern for `path` that allows any numbers where `path` differs from `other`. */
function seriesOf(other: string, path: string): string | undefined {
  let common = 0;
  while (common < path.length && path[common] === other[common]) common++;
  if (common === path.length) return undefined;
  if (/\d/.test(`${path[common]}${other[common]}`)) while (/\d/.test(path[common - 1] ?? '')) common--;
  const [parts, otherParts] = [splitAtNumbers(path.slice(common)), splitAtNumbers(other.slice(common))];
  // `SUFFIX` stands for a counter at the end, which not every file of a series has.
  if (parts.length > 3 && parts.at(-1) === '' && parts.at(-3)?.endsWith('.'))
    parts.splice(-3, 3, (parts.at(-3) as string).slice(0, -1));
  return literal(path.slice(0, common)) + patternOf(parts, otherParts);
}

/** Makes a pattern from a file's new path. The old name's digits stay fixed, so `app1.log` excludes `app2.log`. */
function renamingOf(origin: string, path: string): string | undefined {
  const { name: stem } = parse(origin);
  const name = basename(path);
  const at = name.startsWith(stem) ? 0 : name.lastIndexOf(stem);
  if (at < 0) return seriesOf(origin, path);
  const [before, after] = [name.slice(0, at), name.slice(at + stem.length)].map((text) =>
    patternOf(splitAtNumbers(text), []),
  );
  return literal(path.slice(0, -name.length)) + before + literal(stem) + after;
}

/** Splits text so that the parts with an odd index are its numbers. */
function splitAtNumbers(text: string): string[] {
  return text.split(new RegExp(`(${NUMBERS})`));
}

function patternOf(parts: readonly string[], fixedParts: readonly string[]): string {
  const patterns = parts.map((part, index) => {
    if (index % 2 === 0 || part === fixedParts[index]) return literal(part);
    // A time stands only for other times, so `app-2030-01-31.log` excludes `app-2.log`.
    return /^\d{4}/.test(part) ? String.raw`(?=\d{4})${NUMBERS}` : NUMBERS;
  });
  return patterns.join('');
}

function anyOf(patterns: (string | undefined)[]): RegExp {
  return new RegExp(`^(?:${patterns.filter(Boolean).join('|')})${SUFFIX}$`);
}

function lettersOf(name: string): string {
  return name.replace(/\d[TZ]?|[._:-]/g, '');
}

function literal(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');
}
