import { readFileSync } from 'node:fs';
import { hideCredentials } from '@highwater/metadata';
import { messageOf, StartupError } from '@highwater/protocol';
import { Properties } from 'properties-file/parser';
import { isSecretKey } from './secrets.ts';

/** One `key=value` as it was given. */
export interface Entry {
  /** The key, in lower case. */
  readonly key: string;
  readonly text: string;
  /** Where the entry came from, such as a file and a line, for messages. */
  readonly origin: string;
  /** Set if the text cannot be what the user meant, and says why. */
  readonly flaw?: string | undefined;
}

const VARIABLE_PREFIX = 'HIGHWATER_';
/**
 * A supervisor passes overrides to its services in this variable, as a JSON list, since `ps` shows arguments to
 * everyone.
 */
const SUPERVISOR_VARIABLE = 'HIGHWATER_SUPERVISOR_OVERRIDES';
/** These variables are not settings. The command-line tools read the first four. */
const OTHER_VARIABLES = [
  'HIGHWATER_BOOTSTRAP_SERVER',
  'HIGHWATER_USERNAME',
  'HIGHWATER_PASSWORD',
  'HIGHWATER_CA_FILE',
  SUPERVISOR_VARIABLE,
];

export function toEntry(key: string, text: string, origin: string): Entry {
  return { key: key.trim().toLowerCase(), text: text.trim(), origin };
}

export function variableFor(key: string): string {
  return VARIABLE_PREFIX + key.toUpperCase().replaceAll('.', '_');
}

/** Quotes a user's text for a message: short, on one line and without a password. */
export function quote(text: string): string {
  const safe = hideCredentials(text).replace(/(PRIVATE KEY-----|password[\s=:]).*/is, '$1***');
  return JSON.stringify(safe.length > 200 ? `${safe.slice(0, 200)}…` : safe);
}

export function wrongValue(entry: Entry, advice: string): StartupError {
  const verdict = isSecretKey(entry.key) ? 'cannot have that value' : `cannot be ${quote(entry.text)}`;
  return new StartupError(`${entry.key} ${verdict} (${entry.origin}). ${advice}`);
}

/**
 * Names an entry by its key and origin. Text that does not look like a key may be part of a secret, and is left
 * out.
 */
export function nameOf({ key, origin }: Entry): string {
  return /^[\w.-]{1,200}$/.test(key) ? `${key} (${origin})` : `A key (${origin})`;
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
    if (OTHER_VARIABLES.includes(upper)) return [];
    return [toEntry(upper.slice(VARIABLE_PREFIX.length).replaceAll('_', '.'), text, `the variable ${name}`)];
  });
}

/**
 * Whether Kubernetes injected this variable, as it does in every pod for each Service whose name starts with
 * "highwater".
 */
function isServiceLink(name: string, text: string): boolean {
  return (
    /_SERVICE_(HOST|PORT(_\w+)?)$|_PORT_\d+_(TCP|UDP|SCTP)(_\w+)?$/.test(name) ||
    (name.endsWith('_PORT') && /^(tcp|udp|sctp):\/\//.test(text))
  );
}

export function supervisorOverrides(env: Readonly<Record<string, string | undefined>>): string[] {
  return JSON.parse(env[SUPERVISOR_VARIABLE] ?? '[]');
}

export function overrideEntries(overrides: readonly string[]): Entry[] {
  return overrides.map((override) => {
    const at = override.indexOf('=');
    if (at < 1) throw new StartupError('--override takes key=value, and one has no key or no "=".');
    return toEntry(override.slice(0, at), override.slice(at + 1), '--override');
  });
}
