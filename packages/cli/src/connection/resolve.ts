import type { ConnectionOptions, Credentials } from '@highwater/client';
import { messageOf, StartupError } from '@highwater/protocol';
import type { Parsers } from '../arguments.ts';
import type { ClientFile } from './client-file.ts';
import { readAuthorities } from './security-keys.ts';

export interface ConnectionFlags {
  readonly bootstrap: string | undefined;
  readonly file: string | undefined;
  readonly caFile: string | undefined;
  /** The keys that this tool takes from the file, besides those of the connection. */
  readonly known: Parsers;
}

export interface ResolvedConnection {
  readonly connection: ConnectionOptions;
  readonly properties: Record<string, unknown>;
}

export const DEFAULT_BOOTSTRAP = 'localhost:9092';

/** Decides where and how a tool connects. Flags override the file, and the file overrides variables. */
export async function resolveConnection(
  given: ConnectionFlags,
  env: NodeJS.ProcessEnv,
): Promise<ResolvedConnection> {
  // An empty name usually comes from an unset shell variable, and must not silently turn TLS off.
  if (given.file === '' || given.caFile === '')
    throw new StartupError('The name of the settings file or the CA file is empty.');
  const file: ClientFile = given.file
    ? (await import('./client-file.ts')).readClientFile(given.file, given.known, env)
    : { properties: {} };
  const auth = file.wantsLogin === false ? undefined : (file.auth ?? credentialsIn(env));
  if (file.wantsLogin && !auth) {
    throw new StartupError(
      `${given.file} asks for SASL and names no user. Add sasl.username and sasl.password, or set HIGHWATER_USERNAME and HIGHWATER_PASSWORD.`,
    );
  }
  const bootstrap = given.bootstrap ?? file.bootstrap ?? (env.HIGHWATER_BOOTSTRAP_SERVER || undefined);
  if (auth && bootstrap === undefined) {
    throw new StartupError(
      'A password goes only to a broker that you name. Give --bootstrap-server, or set HIGHWATER_BOOTSTRAP_SERVER.',
    );
  }
  const trust = typeof file.tls === 'object' ? file.tls : {};
  const caFile = given.caFile ?? (file.tls === false || trust.ca ? undefined : env.HIGHWATER_CA_FILE);
  const tls = caFile ? { ...trust, ca: authoritiesIn(caFile) } : file.tls;
  return {
    connection: { bootstrap: bootstrap ?? DEFAULT_BOOTSTRAP, auth, tls },
    properties: file.properties,
  };
}

function credentialsIn(env: NodeJS.ProcessEnv): Credentials | undefined {
  // A secret that is mounted as a file often ends in a line break.
  const [username, password] = [env.HIGHWATER_USERNAME, env.HIGHWATER_PASSWORD].map((text) =>
    text?.replace(/\r?\n$/, ''),
  );
  if (username && password) return { username, password };
  if (username || password) throw new StartupError('Set both HIGHWATER_USERNAME and HIGHWATER_PASSWORD.');
  return undefined;
}

function authoritiesIn(path: string): string[] {
  try {
    return readAuthorities(path);
  } catch (error) {
    throw new StartupError(`The CA file ${path} is wrong. ${messageOf(error)}`);
  }
}
