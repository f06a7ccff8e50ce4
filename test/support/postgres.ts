import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, join } from 'node:path';
import { promisify } from 'node:util';
import { reservePorts } from '@highwater/supervisor';
import pg from 'pg';
import { describeIf } from './redis.ts';
import { until } from './time.ts';

// Debian keeps the server's programs off the PATH.
const DEBIAN = '/usr/lib/postgresql';
/** Where .ci/run installs it. The server runs as `nobody` when the tests run as root, so it cannot be in a home. */
const CONDA_18 = '/var/tmp/highwater-postgres-18/bin';

export interface PostgresBuild {
  bin: string;
  version: number;
}

const builds: PostgresBuild[] = [
  ...(existsSync(DEBIAN) ? readdirSync(DEBIAN) : []).map((version) => join(DEBIAN, version, 'bin')),
  CONDA_18,
  ...(process.env.PATH ?? '').split(delimiter),
]
  .filter((bin) => existsSync(join(bin, 'initdb')) && existsSync(join(bin, 'postgres')))
  .map((bin) => ({ bin, version: Number(/\d+/.exec(String(execFileSync(join(bin, 'postgres'), ['-V'])))) }));

/** Runs a suite on the system's PostgreSQL, which is 15 on Debian 12, and on 18, which has stricter publications. */
export function describeWithPostgres(name: string, body: (build: PostgresBuild) => void) {
  const older = builds.find(({ version }) => version < 18);
  const latest = builds.find(({ version }) => version >= 18);
  describeIf(Boolean(older), 'a PostgreSQL server from 13 to 17', `${name}, before PostgreSQL 18`, () =>
    body(older ?? { bin: '', version: 15 }),
  );
  describeIf(Boolean(latest), 'PostgreSQL 18, which .ci/run installs', `${name}, on PostgreSQL 18`, () =>
    body(latest ?? { bin: '', version: 18 }),
  );
}

/** Runs a suite once, for a test that is slow and is not about PostgreSQL itself. */
export function describeWithAnyPostgres(name: string, body: (build: PostgresBuild) => void) {
  describeIf(builds.length > 0, 'a PostgreSQL server', name, () =>
    body(builds[0] ?? { bin: '', version: 15 }),
  );
}

export type TestPostgres = Awaited<ReturnType<typeof startPostgres>>;

export const LOGICAL = ['wal_level=logical', 'max_replication_slots=60'];

/** A PostgreSQL of the caller's own on loopback. */
export async function startPostgres({ bin }: PostgresBuild, extraSettings: string[] = []) {
  const { ports, release } = await reservePorts(1);
  const dir = mkdtempSync(join(tmpdir(), 'highwater-postgres-'));
  const [data, backup] = [join(dir, 'data'), join(dir, 'backup')];
  // It refuses to run as root.
  const idOf = (flag: string) => Number(execFileSync('id', [flag, 'nobody']));
  const user = process.getuid?.() === 0 ? { uid: idOf('-u'), gid: idOf('-g') } : undefined;
  if (user) chownSync(dir, user.uid, user.gid);
  const options = { ...user, cwd: dir };
  const run = (program: string, ...args: string[]) => promisify(execFile)(program, args, options);
  const flags = ['-U', 'postgres', '-A', 'trust', '-E', 'UTF8', '--locale=C', '--no-sync', '--wal-segsize=1'];
  await run(join(bin, 'initdb'), '-D', data, ...flags);

  const urlOf = (role: string, database = 'postgres') =>
    `postgres://${role}@127.0.0.1:${ports[0]}/${database}`;
  let child: ReturnType<typeof spawn>;
  let exited: Promise<unknown>;
  const quit = () => child.kill('SIGQUIT');
  process.on('exit', quit);

  async function connect(url = urlOf('postgres')) {
    const client = new pg.Client(url).on('error', () => {});
    await client.connect();
    return client;
  }
  async function sql(text: string, url?: string) {
    const client = await connect(url);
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
      ...extraSettings,
    ];
    const args = ['-D', data, ...settings.flatMap((setting) => ['-c', setting])];
    child = spawn(join(bin, 'postgres'), args, { ...options, stdio: 'ignore' });
    exited = once(child, 'exit');
    await until(() => sql('SELECT'), 30_000, 25);
  }
  async function shutDown(mode: 'smart' | 'fast' | 'immediate') {
    await run(join(bin, 'pg_ctl'), 'stop', '-D', data, '-m', mode, '-t', '25');
    await exited;
  }
  await start();

  return {
    url: urlOf('postgres'),
    urlOf,
    connect,
    sql,
    start,
    shutDown,
    /** As after a crash: with no checkpoint, so slots go back to where they were last saved. */
    async restart() {
      quit();
      await exited;
      await start();
    },
    /** Copies the server's files, slots included, as a snapshot of its disk would. */
    async backUp() {
      await shutDown('fast');
      rmSync(backup, { recursive: true, force: true });
      await run('cp', '-a', data, backup);
      await start();
    },
    /** Goes back to those files. As a standby, the server is then promoted, which begins a new timeline. */
    async restore({ asStandby = false } = {}) {
      await shutDown('immediate');
      rmSync(data, { recursive: true });
      await run('cp', '-a', backup, data);
      if (asStandby) await run('touch', join(data, 'standby.signal'));
      await start();
      if (asStandby) await sql('SELECT pg_promote()');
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
