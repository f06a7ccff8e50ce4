import { messageOf } from '@highwater/protocol';
import type { Parsers } from '../arguments.ts';
import { FileSettings } from './file-settings.ts';
import { type Security, securityOf } from './security-keys.ts';

export interface ClientFile extends Security {
  readonly bootstrap?: string;
  readonly wantsLogin?: boolean;
  readonly properties: Record<string, unknown>;
}

/**
 * Reads a client properties file as Kafka's tools take it. Throws an error that lists everything wrong in the file.
 */
export function readClientFile(path: string, known: Parsers, env: NodeJS.ProcessEnv): ClientFile {
  const settings = new FileSettings(path, env);
  const bootstrap = settings.optional('bootstrap.servers');
  const security = securityOf(settings);
  const properties: Record<string, unknown> = {};
  for (const [key, parse] of Object.entries(known)) {
    const text = settings.optional(key);
    try {
      if (text !== undefined) properties[key] = parse(text);
    } catch (error) {
      settings.refuse(key, messageOf(error));
    }
  }
  // One file often serves many programs, so an unknown key gets only a warning.
  const ignored = settings.ignoreOthers();
  settings.check({ areAllAsked: true });
  if (ignored.length > 0) console.error(`warn: ${path}: this tool ignores ${ignored.join(', ')}.`);
  return { bootstrap, ...security, properties };
}
