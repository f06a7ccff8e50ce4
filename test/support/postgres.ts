import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { reservePorts } from '@highwater/testing/supervisor';
import pg from 'pg';
import { describeIf } from './redis.ts';
import { until } from './time.ts';

// Debian keeps the server's programs off the PATH.
const DEBIAN = '/usr/lib/postgresql';
const bin = [
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN) : []).map((version) => join(DEBIAN, version, 'bin')).reverse(),
  ...(process.env.PATH ?? '').split(delimiter),
].find((dir) => existsSync(join(dir, 'initdb')) && existsSync(join(dir, 'postgres')));

/** A suite that needs `startPostgres`. */
export function describeWithPostgres(name: string, body: () => void) {
  describeIf(bin !== undefined, "PostgreSQL's server", name, body);
}

export type TestPostgres = Awaited<ReturnType<typeof startPostgres>>;

/** A PostgreSQL of the caller's own on loopback, with the default settings. */
export async function startPostgres() {
  const { ports, release } = await reservePorts(1);
  const dir = mkdtempSync(join(tmpdir(), 'highwater-postgres-'));
  // It refuses to run as root.
  const idOf = (flag: string) => Number(execFileSync('id', [flag, 'nobody']));
  const user = process.getuid?.() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : undefined;
  if (user) chownSync(dir, user.uid, user.gid);
  const options = { ...user, cwd: dir };
  const flags = ['-D', dir, '-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--locale=C', '--no-sync'];
  await promisify(execFile)(join(bin, 'initdb'), flags, options);

  const urlOf = (role: string) => `postgres://${role}@127.0.0.1:${ports[0]}/postgres`;
  let child: ReturnType<typeof spawn>;
  let exited: Promise<unknown>;
  const quit = () => child.kill('SIGQUIT');
  process.on('exit', quit);

  async function connect() {
    const client = new pg.Client(urlOf('postgres')).on('error', () => {});
    await client.connect();
    return client;
  }
  async function sql(text: string) {
    const client = await connect();
    try {
      return [await client.query(text)].flat().at(-1).rows;
    } finally {
      await client.end();
    }
  }
  async function start() {
    const settings = [
      'listen_addresses=127.0.0.1',
      `port=${ports[0]}`,
      'unix_socket_directories=',
      'fsync=off',
    ];
    const args = ['-D', dir, ...settings.flatMap((setting) => ['-c', setting])];
    child = spawn(join(bin, 'postgres'), args, { ...options, stdio: 'ignore' });
    exited = once(child, 'exit');
    await until(() => sql('SELECT'), 30_000, 25);
  }
  await start();

  return {
    url: urlOf('postgres'),
    urlOf,
    connect,
    sql,
    /** As after a crash: with no checkpoint, so slots go back to where they were last saved. */
    async restart() {
      quit();
      await exited;
      await start();
    },
    async stop() {
      quit();
      await exited;
      process.off('exit', quit);
      rmSync(dir, { recursive: true, force: true, maxRetries: 10 });
      release();
    },
  };
}
