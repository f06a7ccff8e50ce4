import type { ServiceProcess } from './supervisor/index.ts';

const KEPT_LINES = 10_000;

/** The end of what a service has printed. */
export class ServiceLog {
  #lines: string[] = [];

  constructor(service: ServiceProcess) {
    service.on('line', (line) => {
      if (this.#lines.push(line) >= 2 * KEPT_LINES) this.#lines = this.lines;
    });
  }

  get lines(): string[] {
    return this.#lines.slice(-KEPT_LINES);
  }
}
