import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';

export interface Cut {
  from: string;
  to: string;
  /**
   * `packets`: all that `from` sends to `to`, replies too. `connections`: both directions of those that
   * `from` opens, as under a firewall.
   */
  drops: 'packets' | 'connections';
}

const PRELOAD_URL = new URL('./drop-packets.js', import.meta.url);

/** Cuts links between named nodes, through the rules that each Node.js process among them follows. */
export class Network {
  readonly #dir: string;
  readonly #ports = new Map<string, readonly number[]>();
  readonly #cuts = new Set<readonly Cut[]>();

  constructor(dir: string) {
    this.#dir = dir;
  }

  /** Gives the environment under which a process obeys the cuts. */
  add(name: string, ports: readonly number[]) {
    this.#ports.set(name, ports);
    mkdirSync(join(this.#dir, name), { recursive: true });
    this.#writeRules(name);
    return { NODE_OPTIONS: `--import=${PRELOAD_URL}`, CHAOS_RULES: this.#rulesPath(name) };
  }

  /** Gives a function that mends these cuts, and leaves any others. */
  cut(cuts: readonly Cut[]) {
    const publish = () => {
      for (const name of new Set(cuts.flatMap(({ from, to }) => [from, to]))) this.#writeRules(name);
    };
    this.#cuts.add(cuts);
    publish();
    return () => {
      this.#cuts.delete(cuts);
      publish();
    };
  }

  #rulesPath(name: string) {
    return join(this.#dir, name, 'rules.json');
  }

  #writeRules(name: string) {
    const rules = { sending: [], receiving: [] };
    for (const { from, to, drops } of [...this.#cuts].flat()) {
      if (from === name) rules.sending.push(...this.#ports.get(to));
      if (from === name && drops === 'connections') rules.receiving.push(...this.#ports.get(to));
      if (to === name && drops === 'packets') rules.receiving.push(...this.#ports.get(from));
    }
    const draft = join(this.#dir, 'draft.json');
    writeFileSync(draft, JSON.stringify(rules));
    renameSync(draft, this.#rulesPath(name));
  }
}
