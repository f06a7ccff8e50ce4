import { messageOf } from '@highwater/protocol';
import { Notifier, SerialQueue, sleep } from '@highwater/runtime';
import type { Journal } from '@highwater/storage';
import type { BrokerContext } from '../context.ts';
import { StallWatch } from '../stall-watch.ts';

const RETRY_DELAY_MS = 500;

type Changes = Parameters<Journal['write']>[0];

/**
 * A journal that retries each write for as long as the disk is full or failing. A write rejects only once the broker
 * stops.
 */
export class RetryingJournal implements Journal {
  /** Why writes are not reaching the disk, or undefined while they are. */
  stall: string | undefined;
  readonly stallChanged: Notifier;
  readonly #context: BrokerContext;
  readonly #journal: Journal;
  readonly #watch: StallWatch;
  readonly #stopped = new AbortController();
  /** The writes that wait behind the one in flight. They go to the disk together. */
  #next: { readonly changes: Changes[]; readonly done: Promise<void> } | undefined;
  readonly #writes = new SerialQueue();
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

  /**
   * Queues a write behind the earlier ones, and repeats it until it succeeds. A failed attempt must leave nothing
   * behind that the next attempt would trust.
   */
  persist(write: () => Promise<void>): Promise<void> {
    return this.#writes.run(() => this.#repeat(write));
  }

  /** Called at each review, to notice a sync that hangs. */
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
