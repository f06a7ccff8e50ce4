const WHOLE = new Intl.NumberFormat('en-US');
const SHORT = new Intl.NumberFormat('en-US', { notation: 'compact', maximumSignificantDigits: 3 });
const ROUNDED = new Intl.NumberFormat('en-US', { maximumFractionDigits: 1 });
const LIST = new Intl.ListFormat('en-GB');

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];
const TIME_UNITS = [
  ['day', 86_400_000],
  ['hour', 3_600_000],
  ['minute', 60_000],
  ['second', 1000],
] as const;

export const UNKNOWN = '–';

export function count(value: number | null | undefined): string {
  return typeof value === 'number' ? WHOLE.format(value) : UNKNOWN;
}

/** Rounds to three digits, as in 12.3K. */
export function short(value: number | null | undefined): string {
  return typeof value === 'number' ? SHORT.format(Math.round(value * 10) / 10) : UNKNOWN;
}

export function bytes(value: number | null | undefined): string {
  if (typeof value !== 'number') return UNKNOWN;
  const power = Math.min(BYTE_UNITS.length - 1, Math.floor(Math.log2(Math.max(1, value)) / 10));
  return `${ROUNDED.format(power === 0 ? Math.round(value) : value / 1024 ** power)} ${BYTE_UNITS[power]}`;
}

export function byteRate(value: number | null | undefined): string {
  return typeof value === 'number' ? `${bytes(value)}/s` : UNKNOWN;
}

export function duration(ms: number): string {
  const [unit, size] = TIME_UNITS.find(([, size]) => ms >= size) ?? ['millisecond', 1];
  return plural(Math.round((ms / size) * 10) / 10, unit);
}

export function plural(amount: number, one: string, many = `${one}s`): string {
  return `${count(amount)} ${amount === 1 ? one : many}`;
}

/** Writes "broker 1", or "brokers 1, 2 and 3". */
export function brokerNames(ids: readonly number[]): string {
  return `${ids.length === 1 ? 'broker' : 'brokers'} ${LIST.format(ids.map(String))}`;
}

export function capitalize(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Writes a time in the browser's zone. A record's timestamp that is no valid date is shown as a number. */
export function dateTime(epochMs: number): string {
  const local = new Date(epochMs - new Date(epochMs).getTimezoneOffset() * 60_000);
  if (epochMs < 0 || Number.isNaN(local.getTime())) return String(epochMs);
  return local.toISOString().replace('T', ' ').slice(0, -1);
}

export function timeOfDay(epochMs: number): string {
  return dateTime(epochMs).slice(-12, -4);
}

export function sum<Item>(items: readonly Item[], amountOf: (item: Item) => number | null): number {
  return items.reduce((total, item) => total + (amountOf(item) ?? 0), 0);
}

/** Joins the facts that are present into one line. */
export function joinFacts(facts: readonly (string | false | null | undefined)[]): string {
  return facts.filter(Boolean).join(' · ');
}
