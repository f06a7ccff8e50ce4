const LEVELS: Record<string, string> = {
  10: 'trace',
  20: 'debug',
  30: 'info',
  40: 'warn',
  50: 'error',
  60: 'fatal',
};

/** A service's JSON log line as text for a person. Any other line, such as a stack, is left as it is. */
export function readable(line: string): string {
  try {
    const {
      level,
      msg,
      time: _time,
      pid: _pid,
      hostname: _host,
      name: _name,
      err,
      ...fields
    } = JSON.parse(line);
    const details = Object.entries(fields).map(([key, value]) => ` ${key}=${JSON.stringify(value)}`);
    const cause = err ? `\n${err.stack ?? JSON.stringify(err)}` : '';
    return msg === undefined ? line : `${LEVELS[level] ?? level}: ${msg}${details.join('')}${cause}`;
  } catch {
    return line;
  }
}
