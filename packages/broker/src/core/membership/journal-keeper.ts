import { messageOf } from '@highwater/protocol';
import { Notifier, sleep } from '@highwater/runtime';
import type { Journal } from '@highwater/storage';
import type { BrokerContext } from '../context.ts';
import { StallWatch } from '../stall-watch.ts';

const RETRY_DELAY_MS = 500;

type Changes = Parameters<Journal['write']>[0];

/** A journal whose writes outwait a disk that is full or failing. They reject only once the broker stops. */
export class JournalKeeper implements Journal {
  /** Why no write gets through just now. */
  stall: string | undefined;
  readonly stallChanged: Notifier;
  readonly #context: BrokerContext;
  readonly #journal: Journal;
  readonly #watch: StallWatch;
  readonly #stopped = new AbortController();
  /** The writes that wait for the one in flight, which none may overtake. */
  #next: { readonly changes: Changes[]; readonly done: Promise<void> } | undefined;
  #last: Promise<unknown> = Promise.resolve();
  #isBusy = false;
  #attempts = 0;

  constructor(context: BrokerContext, journal: Journal) {
    this.#context = context;
    this.#journal = journal;
    this.#watch = new StallWatch(context.config);
    this.stallChanged = new Notifier(context.clock);
  }

  get entries(): ReadonlyMap<string, string> {
    return this.#journal.entries;
  }

  get isStopped(): boolean {
    return this.#stopped.signal.aborted;
  }

  write(changes: Changes): Promise<void> {
    if (!this.#next) {
      const group: Changes[] = [];
      const done = this.persist(() => {
        if (this.#next?.changes === group) this.#next = undefined;
        return this.#journal.write(group.flatMap((part) => [...part]));
      });
      this.#next = { changes: group, done };
    }
    this.#next.changes.push([...changes]);
    return this.#next.done;
  }

  /** Repeats a write, in its turn, until it succeeds. A failed one must leave nothing for the next to trust. */
  persist(write: () => Promise<void>): Promise<void> {
    const done = this.#last.then(() => this.#repeat(write));
    this.#last = done.catch(() => {});
    return done;
  }

  /** With each review. */
  review(): void {
    if (this.#watch.isStalled(this.#isBusy ? this.#attempts : undefined))
      this.#setStall(`A sync of its metadata journal ${this.#watch.complaint}`);
  }

  stop(): void {
    this.#stopped.abort();
  }

  async #repeat(write: () => Promise<void>): Promise<void> {
    for (;;) {
      this.#attempts++;
      this.#isBusy = true;
      try {
        await write();
        return this.#setStall(undefined);
      } catch (error) {
        if (this.isStopped) throw error;
        this.#setStall(`${messageOf(error)} It goes on by itself once the disk has room and works.`);
      } finally {
        this.#isBusy = false;
      }
      await sleep(this.#context.clock, RETRY_DELAY_MS, this.#stopped.signal);
    }
  }

  #setStall(cause: string | undefined): void {
    if ((cause === undefined) === (this.stall === undefined)) return;
    const { logger, brokerId } = this.#context;
    this.stall = cause && `Broker ${brokerId} cannot save metadata. ${cause}`;
    if (cause) logger.error({ cause }, 'cannot save metadata; serving on what was saved');
    else logger.info({}, 'saving metadata again');
    this.stallChanged.notify();
  }
}
