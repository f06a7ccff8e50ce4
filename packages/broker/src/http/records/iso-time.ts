const ISO_TIME = /^(\d{4}-\d\d-(\d\d))[T ](\d\d:\d\d(?::\d\d(?:[.,]\d+)?)?)(?:Z|([+-]\d\d)(?::?(\d\d))?)$/i;

/** Returns epoch milliseconds. This is stricter than `Date.parse`, which guesses zones and rolls 30 February over. */
export function parseIsoTime(text: string): number | undefined {
  const match = ISO_TIME.exec(text);
  if (match === null) return undefined;
  const [, date, day, time = '', zoneHours = '+00', zoneMinutes = '00'] = match;
  if (new Date(`${date}T00:00Z`).getUTCDate() !== Number(day)) return undefined;
  const timeMs = Date.parse(`${date}T${time.replace(',', '.')}${zoneHours}:${zoneMinutes}`);
  return Number.isNaN(timeMs) ? undefined : timeMs;
}
