import type { ServiceProcess } from '@highwater/supervisor';

const KEPT_LINES = 10_000;
/** The services of a shared process each put their name in this field of a line. */
const SERVICE_FIELD = /"service":"([a-z]+-\d+)"/;

/**
 * The latest lines that a service has printed. A line that names no service, such as a stack trace, goes to the log
 * of every service in its process.
 */
export class ServiceLog {
  #lines: string[] = [];

  constructor(child: ServiceProcess, name: string) {
    child.on('line', (line) => {
      if ((SERVICE_FIELD.exec(line)?.[1] ?? name) !== name) return;
      if (this.#lines.push(line) >= 2 * KEPT_LINES) this.#lines = this.lines;
    });
  }

  get lines(): string[] {
    return this.#lines.slice(-KEPT_LINES);
  }
}
