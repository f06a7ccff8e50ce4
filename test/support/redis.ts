import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { reservePorts } from '@highwater/supervisor';
import { Redis } from 'ioredis';
import { describe, test } from 'vitest';
import { until } from './time.ts';

const succeeds = (program: string, ...args: string[]) =>
  spawnSync(program, args, { timeout: 20_000 }).status === 0;

const hasRedisServer = succeeds('redis-server', '--version');
const hasRedis = hasRedisServer || succeeds('docker', 'info');

/** A suite that needs `startRedis`. */
export function describeWithRedis(name: string, body: () => void) {
  describeIf(hasRedis, 'redis-server on the PATH, or Docker', name, body);
}

/** A suite whose servers call each other on loopback, or read this machine's files. */
export function describeWithLocalRedis(name: string, body: () => void) {
  describeIf(hasRedisServer, 'redis-server on the PATH', name, body);
}

export function describeIf(available: boolean, needs: string, name: string, body: () => void) {
  if (!available && process.env.CI === 'true') {
    test(name, () => Promise.reject(new Error(`CI leaves nothing out, and this suite needs ${needs}.`)));
    return;
  }
  if (!available) process.stderr.write(`Left out "${name}": it needs ${needs}.\n`);
  describe.runIf(available)(name, body);
}

export interface RedisOptions {
  /** Lines of redis.conf, which beat the defaults. */
  config?: string[];
  password?: string;
  sentinel?: boolean;
  /** Out of reach of the terminal's Ctrl-C. It still ends with this process. */
  detached?: boolean;
}

export type TestRedis = Awaited<ReturnType<typeof startRedis>>;

/** A Redis of the caller's own on loopback, which syncs every write and keeps its port and data across restarts. */
export async function startRedis({
  config = [],
  password,
  sentinel = false,
  detached = false,
}: RedisOptions = {}) {
  const { ports, release } = await reservePorts(1);
  const port = ports[0] as number;
  const lines = [
    `port ${port}`,
    ...(sentinel ? [] : ['appendonly yes', 'appendfsync always', 'save ""']),
    ...(password ? [`requirepass ${JSON.stringify(password)}`] : []),
    ...config,
  ];
  const host = await (hasRedisServer ? localHost : containerHost)(port, lines, detached);

  async function start() {
    await host.launch(sentinel ? ['--sentinel'] : []);
    await until(() => answers(port), 20_000, 10);
  }
  async function stop() {
    await host.remove();
    release();
  }
  await start().catch(async (error) => {
    await stop();
    throw error;
  });

  return {
    url: `redis://${password ? `:${encodeURIComponent(password)}@` : ''}127.0.0.1:${port}`,
    port,
    stop,
    kill: host.kill,
    /** Kills it first if it is running. */
    async restart() {
      await host.kill();
      await start();
    },
    freeze: () => host.signal('SIGSTOP'),
    thaw: () => host.signal('SIGCONT'),
    /** As an operator would with redis-cli. */
    async command(name: string, ...args: (string | number)[]) {
      const client = new Redis({
        host: '127.0.0.1',
        port,
        password,
        retryStrategy: null,
        enableReadyCheck: false,
        protocol: 2,
      });
      // The call fails too.
      client.on('error', () => {});
      try {
        return await client.call(name, ...args);
      } finally {
        client.disconnect();
      }
    },
  };
}

/** Succeeds once Redis has loaded its data, whether or not it wants a password. */
async function answers(port: number) {
  const socket = connect(port, '127.0.0.1');
  try {
    socket.end('PING\r\n');
    const reply = Buffer.concat(await socket.toArray()).toString();
    if (!/^(\+PONG|-NOAUTH)/.test(reply)) throw new Error(`Redis answered ${JSON.stringify(reply)}.`);
  } finally {
    socket.destroy();
  }
}

async function localHost(port: number, lines: string[], detached: boolean) {
  const dir = mkdtempSync(join(tmpdir(), `highwater-redis-${port}-`));
  writeFileSync(join(dir, 'redis.conf'), ['bind 127.0.0.1', ...lines].join('\n'));
  let child: ReturnType<typeof spawn> | undefined;
  let exited: Promise<unknown> | undefined;
  const killNow = () => child?.kill('SIGKILL');
  function abandon() {
    killNow();
    rmSync(dir, { recursive: true, force: true, maxRetries: 10 });
  }
  process.on('exit', abandon);
  async function kill() {
    killNow();
    await exited;
  }
  return {
    kill,
    async launch(flags: string[]) {
      child = spawn('redis-server', [join(dir, 'redis.conf'), ...flags], {
        cwd: dir,
        stdio: ['ignore', 'ignore', 'inherit'],
        detached,
      });
      exited = once(child, 'exit');
      if (!detached) return;
      // The shell's input closes however this process ends.
      const reaper = spawn('/bin/sh', ['-c', `read line; kill -KILL ${child.pid}`], {
        stdio: ['pipe', 'ignore', 'ignore'],
        detached,
      });
      child.once('exit', () => reaper.kill('SIGKILL'));
    },
    async signal(signal: NodeJS.Signals) {
      child?.kill(signal);
    },
    async remove() {
      await kill();
      process.off('exit', abandon);
      abandon();
    },
  };
}

/** The container outlives its Redis, so that a restart keeps the published port and the data. */
async function containerHost(port: number, lines: string[]) {
  const { GenericContainer, Network, Wait } = await import('testcontainers');
  class LoopbackContainer extends GenericContainer {
    override async beforeContainerCreated() {
      this.hostConfig.PortBindings = { [`${port}/tcp`]: [{ HostIp: '127.0.0.1', HostPort: `${port}` }] };
    }
  }
  const network = await new Network().start();
  const container = await new LoopbackContainer('redis:7')
    .withNetwork(network)
    .withExposedPorts(port)
    .withWorkingDir('/data')
    .withCopyContentToContainer([
      { content: ['protected-mode no', ...lines].join('\n'), target: '/tmp/redis.conf' },
    ])
    .withCommand(['sh', '-c', 'echo started; sleep 3600'])
    .withWaitStrategy(Wait.forLogMessage('started'))
    .start();
  async function shell(script: string) {
    const { exitCode, output } = await container.exec(['sh', '-c', script]);
    if (exitCode !== 0) throw new Error(`${script} failed: ${output}`);
  }
  return {
    launch: (flags: string[]) =>
      shell(`redis-server /tmp/redis.conf ${flags.join(' ')} --daemonize yes --pidfile /data/pid`),
    signal: (signal: NodeJS.Signals) => shell(`kill -${signal.slice(3)} $(cat pid)`),
    kill: () =>
      shell(
        '[ -f pid ] || exit 0; p=$(cat pid); rm pid; kill -KILL $p; while [ -e /proc/$p/fd/0 ]; do sleep 0.01; done',
      ),
    async remove() {
      await container.stop();
      await network.stop();
    },
  };
}
