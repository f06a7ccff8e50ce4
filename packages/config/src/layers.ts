import { StartupError } from '@highwater/protocol';
import { type Entry, nameOf, quote, variableFor, wrongValue } from './entries.ts';
import { judgeForeignKey, OWN_KEYS } from './foreign-keys.ts';
import { namesOf, type Setting, type Settings, type ValuesOf } from './settings/index.ts';
import { adviceFor, exactText } from './value-types.ts';

/** The entries of several sources, such as the file and the variables. Each source overrides the ones before it. */
export class Layers {
  /** The exact digits of each setting read so far that is too large for a JavaScript number. */
  readonly largeValues: Record<string, string> = {};
  readonly #strongestFirst: ReadonlyMap<string, Entry>[] = [];
  readonly #warnings = new Map<string, string>();

  constructor(sources: readonly (readonly Entry[])[]) {
    for (const entries of sources) {
      const layer = new Map<string, Entry>();
      for (const entry of entries) {
        const earlier = layer.get(entry.key);
        // A repeated `--override` gets no warning, since that is the usual way to change what a wrapper script
        // chose.
        if (earlier && earlier.text !== entry.text && earlier.origin !== entry.origin) {
          this.#warnings.set(entry.key, `${nameOf(entry)} replaces another value (${earlier.origin}).`);
        }
        layer.set(entry.key, entry);
      }
      this.#strongestFirst.unshift(layer);
    }
    for (const key of new Set(sources.flat().map((entry) => entry.key))) {
      const warning = OWN_KEYS.has(key) ? undefined : judgeForeignKey(this.find(key) as Entry);
      if (warning) this.#warnings.set(key, warning);
    }
  }

  /** The warnings so far, at most one for each key. */
  get warnings(): string[] {
    return [...this.#warnings.values()];
  }

  warn(key: string, message: string): void {
    this.#warnings.set(key, message);
  }

  find(key: string): Entry | undefined {
    return this.#strongestFirst.find((layer) => layer.has(key))?.get(key);
  }

  /** Reads one of Kafka's keys that lists listeners' names, such as `controller.listener.names`. */
  listenerNames(key: string): string[] {
    const text = this.find(key)?.text.toUpperCase();
    return text?.split(/\s*,\s*/) ?? [];
  }

  /** Returns the error for a value that is well formed but conflicts with other settings. */
  conflict(key: string, advice: string): StartupError {
    const entry = this.find(key);
    return entry ? wrongValue(entry, advice) : new StartupError(`${key} cannot keep its default. ${advice}`);
  }

  values<Table extends Settings>(table: Table): ValuesOf<Table> {
    const values = Object.entries(table).map(([key, setting]) => [key, this.#value(key, setting)]);
    return Object.fromEntries(values) as ValuesOf<Table>;
  }

  givenKeys(table: Settings): string[] {
    return Object.entries(table)
      .filter(([key, setting]) => namesOf(key, setting).some((name) => this.find(name)?.text))
      .map(([key]) => key);
  }

  #value(key: string, setting: Setting): unknown {
    const names = namesOf(key, setting);
    for (const layer of this.#strongestFirst) {
      const [first, second] = names.flatMap((name) => layer.get(name) ?? []);
      if (!first) continue;
      const value = parseEntry(first, setting);
      if (second && parseEntry(second, setting) !== value) {
        const other = `${first.key} is ${quote(first.text)} (${first.origin})`;
        if (setting.synonym) throw wrongValue(second, `${other}, and they are one setting.`);
        this.#warnings.set(second.key, `${second.key} (${second.origin}) is ignored, because ${other}.`);
      }
      if (value === Number.MAX_SAFE_INTEGER && !setting.coarser?.[first.key])
        this.largeValues[key] = exactText(value, first.text);
      return value;
    }
    if (setting.default !== undefined) return setting.type.parse(setting.default);
    const ways = `Set it in the properties file, as ${variableFor(key)} or with --override ${key}=VALUE.`;
    const replaced =
      key === 'metadata.url' && this.find('zookeeper.connect') ? ' in place of zookeeper.connect' : '';
    throw new StartupError(`${key} is required${replaced}. ${ways} Allowed: ${setting.type.allowed}.`);
  }
}

function parseEntry(entry: Entry, setting: Setting): unknown {
  if (entry.flaw) throw wrongValue(entry, entry.flaw);
  const value = setting.type.parse(entry.text);
  if (value === undefined) throw wrongValue(entry, adviceFor(setting.type, entry.text));
  const unitMs = setting.coarser?.[entry.key];
  if (unitMs === undefined || typeof value !== 'number' || value < 0) return value;
  return Math.min(value * unitMs, Number.MAX_SAFE_INTEGER);
}
