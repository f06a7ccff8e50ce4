/**
 * Turns a service's JSON log line into text for a person. Any other line, such as a stack trace, is left as it is.
 */
export function readable(line: string): string {
  try {
    const { level, msg, err, time: _time, pid: _pid, service: _service, ...fields } = JSON.parse(line);
    const details = Object.entries(fields).map(([key, value]) => ` ${key}=${JSON.stringify(value)}`);
    const cause = err ? `\n${err.stack ?? JSON.stringify(err)}` : '';
    return msg === undefined ? line : `${level}: ${msg}${details.join('')}${cause}`;
  } catch {
    return line;
  }
}
