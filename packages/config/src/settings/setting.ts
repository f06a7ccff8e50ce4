import type { ValueType } from '../value-types.ts';

/**
 * The declaration of one setting, like a key of Kafka's `ConfigDef`. The tables in docs/configuration.md are
 * generated from these.
 */
export interface Setting<T = unknown> {
  readonly type: ValueType<T>;
  /** The default, as it would be written in a file. A setting without a default is required. */
  readonly default?: string;
  readonly description: string;
  readonly synonym?: string;
  /** Keys that give the same time in a larger unit, finest first, with that unit in milliseconds. */
  readonly coarser?: Readonly<Record<string, number>>;
}

export type Settings = Readonly<Record<string, Setting>>;

export type ValuesOf<Table extends Settings> = {
  readonly [Key in keyof Table]: Table[Key] extends Setting<infer T> ? T : never;
};

export const MIB = 1024 * 1024;
export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;

/** Returns the key and then its other names, in order of precedence. */
export function namesOf(key: string, setting: Setting): string[] {
  return [key, ...(setting.synonym ? [setting.synonym] : []), ...Object.keys(setting.coarser ?? {})];
}
