import { type Clock, Notifier } from '@highwater/runtime';
import { isSameCursor } from '../change-waiter.ts';
import type { MetadataStore } from '../contract.ts';
import { TableStore, type Tables } from './tables.ts';

/** A store in memory for the simulation, which can lose writes as Redis can. */
export class MemoryStore {
  readonly #clock: Clock;
  readonly #changed: Notifier;
  #tables!: Tables;
  #store!: TableStore;
  readonly #name: string;
  #instances = 0;

  constructor(clock: Clock, name = 'memory') {
    this.#name = name;
    this.#clock = clock;
    this.#changed = new Notifier(clock);
    this.flush();
  }

  /** Returns one client of the store. Closing that client leaves the others open. */
  connect(): MetadataStore {
    let closed = false;
    const store = (): TableStore => {
      if (closed) throw new Error('The metadata store is closed.');
      return this.#store;
    };
    const write = async <T>(action: () => T): Promise<T> => {
      const result = action();
      this.#changed.notify();
      return result;
    };
    return {
      description: 'memory',
      read: async (request) => {
        await this.#changed.until(() => !isSameCursor(store().cursor, request.after), request.waitMs);
        return store().readNow(request);
      },
      transact: (expected, changes) => write(() => store().transact(expected, changes)),
      acquireLease: (request) => write(() => store().acquireLease(request)),
      releaseLease: (name, holder) => write(() => store().releaseLease(name, holder)),
      close: () =>
        write(() => {
          closed = true;
        }),
    };
  }

  /** Returns a copy of the content, for `restore`. */
  save(): Tables {
    return structuredClone(this.#tables);
  }

  /** Acts as a restart from old files: the store becomes a new instance with the saved content, revision and leases. */
  restore(saved: Tables, { keepInstance = false } = {}): void {
    this.#tables = structuredClone(saved);
    this.#store = new TableStore(this.#tables, () => this.#clock.monotonicMs());
    if (!keepInstance) this.#store.becomeInstance(`${this.#name}-${++this.#instances}`);
    this.#changed.notify();
  }

  /** Makes the store a new, empty instance. */
  flush(): void {
    this.restore({ head: new Map(), values: new Map(), history: new Map(), leases: new Map() });
  }
}
