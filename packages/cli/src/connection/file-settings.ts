import { dirname, resolve } from 'node:path';
import { type Entry, fileEntries, quote } from '@highwater/config';
import type { Settings } from '@highwater/connect';
import { nearestKey, StartupError } from '@highwater/protocol';

/** Node fires a timer with a longer delay than this at once. */
const MAX_INTEGER = 2 ** 31 - 1;
/** Redacting a shorter secret would garble messages. */
const MIN_HIDDEN_LENGTH = 4;
const SECRET_KEY = /password|jaas/;

/**
 * The properties file of a connector or a tool. Faults are collected while the keys are read, and `check` reports
 * them all. The class also remembers the secrets that it has returned, so that `redact` can keep them out of the
 * log.
 */
export class FileSettings implements Settings {
  readonly #path: string;
  readonly #env: NodeJS.ProcessEnv;
  readonly #entries = new Map<string, Entry>();
  readonly #asked = new Set<string>();
  readonly #secretKeys = new Set<string>();
  /** The first fault of each key. */
  readonly #faults = new Map<string, string>();
  /** Each secret, and what is shown in its place. */
  readonly #hidden = new Map<string, string>();

  constructor(path: string, env: NodeJS.ProcessEnv) {
    this.#path = path;
    this.#env = env;
    for (const entry of fileEntries(path)) {
      const earlier = this.#entries.get(entry.key);
      if (earlier && earlier.text !== entry.text)
        this.#fault(entry.key, `${entry.key} is set twice: in ${earlier.origin}, and in ${entry.origin}.`);
      this.#entries.set(entry.key, entry);
    }
  }

  get hasFaults(): boolean {
    return this.#faults.size > 0;
  }

  optional(key: string): string | undefined {
    this.#asked.add(key.toLowerCase());
    const entry = this.#entries.get(key.toLowerCase());
    if (entry?.flaw) this.refuse(key, entry.flaw);
    const text = entry?.text.replace(/\$\{(env:)?([^}]*)\}/gi, (reference, prefix, name) => {
      const value = prefix && Object.hasOwn(this.#env, name) ? this.#env[name] : undefined;
      // What looks like a name may be part of a password.
      const shown = SECRET_KEY.test(key) ? 'NAME' : name;
      if (!value)
        this.refuse(
          key,
          prefix ? `The variable ${name} is not set.` : `Write a variable as \${env:${shown}}.`,
        );
      // A secret that is mounted as a file often ends in a line break.
      return this.#hide(value?.replace(/\r?\n$/, '') ?? '', reference);
    });
    return text || undefined;
  }

  text(key: string, fallback?: string): string {
    const text = this.optional(key) ?? fallback;
    if (text === undefined) this.#fault(key, `${key} is missing.`);
    return text ?? '';
  }

  integer(key: string, { min, max = MAX_INTEGER }: { min: number; max?: number }, fallback?: number): number {
    const text = this.text(key, fallback?.toString());
    if (/^[+-]?\d+$/.test(text) && Number(text) >= min && Number(text) <= max) return Number(text);
    this.refuse(key, `Use a whole number from ${min} to ${max}.`);
    return min;
  }

  oneOf<const Choice extends string>(key: string, choices: readonly Choice[], fallback?: Choice): Choice {
    const text = this.text(key, fallback).toLowerCase();
    const choice = choices.find((choice) => choice.toLowerCase() === text);
    if (choice === undefined) this.refuse(key, `Use one of ${choices.join(', ')}.`);
    return choice ?? (choices[0] as Choice);
  }

  list(key: string): string[] {
    const items = this.text(key).match(/("[^"]*"|[^,])+/g) ?? [];
    const list = [...new Set(items.map((item) => item.trim()).filter(Boolean))];
    if (list.length === 0) this.refuse(key, 'Name at least one.');
    return list;
  }

  path(key: string): string {
    const text = this.text(key);
    if (/^["'~]/.test(text)) this.refuse(key, 'Write the path with no quotes and no "~".');
    return resolve(dirname(this.#path), text);
  }

  secret(key: string): string {
    this.#secretKeys.add(key.toLowerCase());
    const text = this.text(key);
    // A driver's error may quote one part of a URL, or a token without its scheme.
    const password = /^\w+:\/\/[^:/]*:(.*)@/.exec(text)?.[1];
    for (const part of [text, password, /^(?:Bearer|Basic) +(.+)/i.exec(text)?.[1]])
      this.#hide(part ?? '', '***');
    return text;
  }

  secrets(prefix: string): Record<string, string> {
    const keys = [...this.#entries.keys()].filter((key) => key.startsWith(prefix.toLowerCase()));
    return Object.fromEntries(keys.map((key) => [key.slice(prefix.length), this.secret(key)]));
  }

  refuse(key: string, advice: string): void {
    const entry = this.#entries.get(key.toLowerCase());
    const isSecret = this.#secretKeys.has(key.toLowerCase()) || SECRET_KEY.test(key);
    const problem = entry && `${isSecret ? 'is wrong' : `cannot be ${quote(entry.text)}`} (${entry.origin})`;
    this.#fault(key, `${key} ${problem ?? 'is missing'}. ${advice}`);
  }

  /**
   * Accepts the keys that nobody has asked for, except those that look misspelt. Returns their names for a warning.
   */
  ignoreOthers(): string[] {
    const others = [...this.#entries.values()].filter(
      ({ key }) => !this.#asked.has(key) && !nearestKey(key, this.#asked),
    );
    for (const { key } of others) this.#asked.add(key);
    // A line that does not look like a setting may be the rest of a secret, so only its line number is given.
    return others.map(({ key, text, origin }) =>
      text && /^[a-z]+(\.[a-z\d]+)+$/.test(key) ? key : origin.replace(/.*, /, ''),
    );
  }

  /** Throws one error that lists every fault. With `areAllAsked`, a key that nobody has asked for is a fault too. */
  check({ areAllAsked }: { areAllAsked: boolean }): void {
    for (const { key, text, origin } of this.#entries.values()) {
      if (this.#asked.has(key) || !areAllAsked) continue;
      const nearest = nearestKey(key, this.#asked);
      const advice = nearest ? `Did you mean ${nearest}?` : `The keys are ${[...this.#asked].join(', ')}.`;
      // A line with no value may be the rest of a secret from the line above.
      const subject = text || nearest ? `${quote(key)} (${origin})` : origin;
      this.#fault(key, `${subject} is not a setting of this connector. ${advice}`);
    }
    if (this.hasFaults)
      throw new StartupError(
        this.redact([`${this.#path} is wrong:`, ...this.#faults.values()].join('\n  - ')),
      );
  }

  redact(message: string): string {
    const secrets = [...this.#hidden.keys()].sort((a, b) => b.length - a.length);
    if (secrets.length === 0) return message;
    const anySecret = new RegExp(secrets.map((secret) => secret.replace(/\W/g, '\\$&')).join('|'), 'g');
    return message.replace(anySecret, (secret) => this.#hidden.get(secret) as string);
  }

  #hide(secret: string, shown: string): string {
    if (secret.length >= MIN_HIDDEN_LENGTH && !this.#hidden.has(secret)) this.#hidden.set(secret, shown);
    return secret;
  }

  #fault(key: string, message: string): void {
    if (!this.#faults.has(key.toLowerCase())) this.#faults.set(key.toLowerCase(), message);
  }
}
