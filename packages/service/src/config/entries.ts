import { readFileSync } from 'node:fs';
import { hideCredentials } from '@highwater/metadata';
import { messageOf, StartupError } from '@highwater/protocol';
import { Properties } from 'properties-file/parser';

/** One `key=value` as it was given. */
export interface Entry {
  /** In lower case. */
  readonly key: string;
  readonly text: string;
  /** Where it came from, for messages. */
  readonly origin: string;
  /** Why the text cannot be what was meant, if it cannot. */
  readonly flaw?: string | undefined;
}

const VARIABLE_PREFIX = 'HIGHWATER_';

export function toEntry(key: string, text: string, origin: string): Entry {
  return { key: key.trim().toLowerCase(), text: text.trim(), origin };
}

export function variableFor(key: string): string {
  return VARIABLE_PREFIX + key.toUpperCase().replaceAll('.', '_');
}

/** Quotes a user's text for a message: short, on one line and without a password. */
export function quote(text: string): string {
  const safe = hideCredentials(text);
  return JSON.stringify(safe.length > 200 ? `${safe.slice(0, 200)}…` : safe);
}

export function wrongValue(entry: Entry, advice: string): StartupError {
  return new StartupError(`${entry.key} cannot be ${quote(entry.text)} (${entry.origin}). ${advice}`);
}

export function fileEntries(path: string): Entry[] {
  let content: string;
  try {
    content = readFileSync(path, 'utf8');
  } catch (cause) {
    throw new StartupError(`Cannot read the configuration file ${path}: ${messageOf(cause)}`, { cause });
  }
  return new Properties(content).getProperties().map(({ key, value, escapedValue, startingLineNumber }) => {
    const origin = `${path}, line ${startingLineNumber}`;
    if (/[\0\uFFFD]/.test(key + value))
      throw new StartupError(`${origin} is not UTF-8. Save the file as UTF-8.`);
    // The format would silently turn C:\temp\kafka into "C:", a tab and "empkafka".
    const losesBackslash = /\\(?!u[\da-fA-F]{4})[\w.]/.test(escapedValue.replaceAll('\\\\', ''));
    return losesBackslash
      ? { ...toEntry(key, escapedValue, origin), flaw: 'In a properties file, write "\\" as "/" or "\\\\".' }
      : toEntry(key, value, origin);
  });
}

export function environmentEntries(env: Readonly<Record<string, string | undefined>>): Entry[] {
  return Object.entries(env).flatMap(([name, text]) => {
    const upper = name.toUpperCase();
    if (text === undefined || !upper.startsWith(VARIABLE_PREFIX) || isServiceLink(upper, text)) return [];
    return [toEntry(upper.slice(VARIABLE_PREFIX.length).replaceAll('_', '.'), text, `the variable ${name}`)];
  });
}

/** Kubernetes sets these in every pod, for each Service whose name starts with "highwater". */
function isServiceLink(name: string, text: string): boolean {
  return (
    /_SERVICE_(HOST|PORT(_\w+)?)$|_PORT_\d+_(TCP|UDP|SCTP)(_\w+)?$/.test(name) ||
    (name.endsWith('_PORT') && /^(tcp|udp|sctp):\/\//.test(text))
  );
}

export function overrideEntries(overrides: readonly string[]): Entry[] {
  return overrides.map((override) => {
    const at = override.indexOf('=');
    if (at < 1) throw new StartupError(`--override takes key=value, not ${quote(override)}.`);
    return toEntry(override.slice(0, at), override.slice(at + 1), '--override');
  });
}
