import { InvalidArgumentError } from 'commander';

const UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB'];

/** Parses bytes per second. The suffixes K, M and G are powers of 1,024. */
export function parseRate(text: string): number {
  const [, amount, unit = 'b'] =
    /^(\d{1,15}(?:\.\d+)?)\s*(?:([kmg])(?:i?b)?|b)?(?:\/s)?$/.exec(text.trim().toLowerCase()) ?? [];
  const rate = Math.floor(Number(amount) * 1024 ** 'bkmg'.indexOf(unit));
  if (rate >= 1 && Number.isSafeInteger(rate)) return rate;
  throw new InvalidArgumentError('Use bytes a second, 1 or more, such as 500000 or 20M.');
}

export function formatBytes(bytes: number): string {
  const power = Math.min(UNITS.length - 1, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return `${(bytes / 1024 ** power).toFixed(power > 0 ? 1 : 0)} ${UNITS[power]}`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}
