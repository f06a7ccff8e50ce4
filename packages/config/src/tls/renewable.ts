import { readFileSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { messageOf } from '@highwater/protocol';
import type { Logger } from '@highwater/runtime';
import { type PemFile, wrongFile } from './pem.ts';

type Place = Omit<PemFile, 'content'>;

export interface RenewableOptions<T> {
  readonly places: readonly Place[];
  readonly intervalMs: number;
  readonly logger: Logger;
  /** Throws `StartupError`. */
  parse(files: readonly PemFile[]): T;
  /** Is called at the start, and after each check of the files. */
  review?(current: T): void;
}

const READ_FAULTS: Readonly<Record<string, string>> = {
  ENOENT: 'does not exist',
  EACCES: 'may not be read by this user',
  EISDIR: 'is a directory',
};

/**
 * A value parsed from TLS files, which is reloaded when they change. The files' content is polled, since Kubernetes
 * and certbot renew files by moving links, which a file watch does not see. Bad files leave the last good value in
 * use.
 */
export class Renewable<T> {
  onRenewal: (renewed: T) => void = () => {};
  readonly #options: RenewableOptions<T>;
  readonly #timer: NodeJS.Timeout;
  #files: readonly PemFile[];
  #current: T;
  #fault: { readonly cause: string; count: number } | undefined;
  #isStopped = false;

  /** Throws `StartupError`. */
  constructor(options: RenewableOptions<T>) {
    this.#options = options;
    this.#files = options.places.map((place) => {
      try {
        return { ...place, content: readFileSync(place.path) };
      } catch (error) {
        throw unreadable(place, error);
      }
    });
    this.#current = options.parse(this.#files);
    options.review?.(this.#current);
    this.#timer = setTimeout(() => void this.#check(), options.intervalMs).unref();
  }

  get current(): T {
    return this.#current;
  }

  stop(): void {
    this.#isStopped = true;
    clearTimeout(this.#timer);
  }

  async #check(): Promise<void> {
    const { logger, review } = this.#options;
    try {
      await this.#renew();
      this.#fault = undefined;
    } catch (error) {
      const cause = messageOf(error);
      if (this.#fault?.cause !== cause) this.#fault = { cause, count: 0 };
      // Only the second failure is logged, since the first check may fall between the writes of a key and its
      // certificate.
      if (++this.#fault.count === 2) logger.warn({ cause }, 'kept the earlier TLS files');
    }
    if (this.#isStopped) return;
    review?.(this.#current);
    this.#timer.refresh();
  }

  async #renew(): Promise<void> {
    const { places, parse, logger } = this.#options;
    const files: PemFile[] = [];
    for (const place of places) {
      const content = await readFile(place.path).catch((error) => Promise.reject(unreadable(place, error)));
      files.push({ ...place, content });
    }
    if (this.#isStopped || files.every(({ content }, index) => this.#files[index]?.content.equals(content)))
      return;
    this.#current = parse(files);
    this.#files = files;
    this.onRenewal(this.#current);
    logger.info({ files: places.map(({ path }) => path) }, 'loaded renewed TLS files');
  }
}

function unreadable(place: Place, error: unknown): Error {
  const fault = READ_FAULTS[`${(error as NodeJS.ErrnoException).code}`];
  return wrongFile(place, `${fault ?? `cannot be read: ${messageOf(error)}`}.`);
}
