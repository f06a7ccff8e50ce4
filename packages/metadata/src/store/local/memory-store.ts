import { type Clock, Notifier } from '@highwater/runtime';
import { isSameCursor } from '../bell.ts';
import type { MetadataStore } from '../contract.ts';
import { TableStore, type Tables } from './tables.ts';

/** A store for a simulation, which can forget as Redis can. */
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

  /** One client's view. Closing it leaves the others open. */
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
        return store().look(request);
      },
      transact: (expected, changes) => write(() => store().transact(expected, changes)),
      acquireLease: (claim) => write(() => store().acquireLease(claim)),
      releaseLease: (name, holder) => write(() => store().releaseLease(name, holder)),
      close: () =>
        write(() => {
          closed = true;
        }),
    };
  }

  /** A copy of the content, for `restore`. */
  save(): Tables {
    return structuredClone(this.#tables);
  }

  /** Like a restart from old files: a new instance with the saved content, revision and leases. */
  restore(saved: Tables, { keepInstance = false } = {}): void {
    this.#tables = structuredClone(saved);
    this.#store = new TableStore(this.#tables, () => this.#clock.monotonicMs());
    if (!keepInstance) this.#store.becomeInstance(`${this.#name}-${++this.#instances}`);
    this.#changed.notify();
  }

  /** A new, empty instance. */
  flush(): void {
    this.restore({ head: new Map(), values: new Map(), history: new Map(), leases: new Map() });
  }
}
