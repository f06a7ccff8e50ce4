import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished } from 'vitest';
import { eventually, freePort, succeed } from '../support/commands.ts';
import { writeValues } from '../support/values.ts';

const [PROGRAM, ...PREFIX] =
  spawnSync('docker', ['compose', 'version']).status === 0 ? ['docker', 'compose'] : ['docker-compose'];
export const BROKERS = [1, 2, 3];

/** A project with a name, ports and addresses of its own, so that a cluster which is already up is left alone. */
export async function project(...overlays: string[]) {
  const firstPort = await freePort(3);
  const portOf = (id: number) => firstPort + id - 1;
  const files = ['docker-compose.yml', ...overlays].flatMap((file) => ['--file', file]);
  const args = [...PREFIX, ...files, '--project-name', `highwater-test-${randomUUID().slice(0, 8)}`];
  const options = {
    cwd: fileURLToPath(new URL('../../', import.meta.url)),
    env: {
      ...process.env,
      METADATA_NET: `10.213.${firstPort % 256}`,
      ...Object.fromEntries(BROKERS.map((id) => [`BROKER_${id}_PORT`, `${portOf(id)}`])),
    },
  };
  onTestFinished(({ task }) => {
    const now = (...command: string[]) =>
      spawnSync(PROGRAM, [...args, ...command], { ...options, encoding: 'utf8' });
    if (task.result?.state === 'fail') console.error(now('logs', '--tail=40').stdout);
    const { status, stderr } = now('down', '--volumes', '--rmi', 'local');
    expect(status, stderr).toBe(0);
  });
  const compose = (...command: string[]) => succeed(PROGRAM, [...args, ...command], options);
  async function allHealthy() {
    const services = (await compose('config', '--services')).trim().split('\n');
    const containers = (await compose('ps', '-q')).trim().split('\n');
    const inspect = () => succeed('docker', ['inspect', '--format={{.State.Health.Status}}', ...containers]);
    await eventually(async () => expect(await inspect()).toBe('healthy\n'.repeat(services.length)), 120_000);
  }
  return { compose, allHealthy, portOf, urlOf: (id: number) => `http://localhost:${portOf(id)}` };
}

/** Writes to the topic `orders` through one broker, and remembers what. */
export function writerTo(url: string) {
  const written: number[] = [];
  async function write() {
    const values = Array.from({ length: 10 }, (_, index) => written.length + index);
    await writeValues(url, 'orders', values);
    written.push(...values);
  }
  /** Writes before, all through and after the event. */
  async function writeThrough(event: () => Promise<unknown>) {
    await write();
    let over = false;
    const writing = async () => {
      while (!over) await write();
      await write();
    };
    await Promise.all([writing(), event().finally(() => (over = true))]);
  }

  return { written, writeThrough };
}
