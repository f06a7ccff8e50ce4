import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { holdPort } from '@highwater/supervisor';
import { expect, onTestFinished, test } from 'vitest';
import manifest from '../../package.json' with { type: 'json' };
import { eventually, freePort, highwater, temporaryDirectory } from '../support/commands.ts';
import { readValues, writeValues } from '../support/values.ts';

/** A folder with a server.properties that a broker and a controller can share. */
async function installation() {
  const [cwd, port] = [temporaryDirectory(), await freePort()];
  const settings = [
    'broker.id=7',
    'metadata.url=file:metadata',
    'log.dirs=logs',
    `listeners=PLAINTEXT://127.0.0.1:${port}`,
    'default.replication.factor=1',
  ];
  writeFileSync(join(cwd, 'server.properties'), settings.join('\n'));
  const url = `http://127.0.0.1:${port}`;
  return {
    cwd,
    port,
    url,
    run: (kind: string, overrides: string[] = [], env = {}) =>
      highwater([kind, 'server.properties', ...overrides.flatMap((text) => ['--override', text])], {
        cwd,
        env: { ...process.env, ...env },
      }),
    answers: (path: string) => eventually(async () => expect((await fetch(url + path)).status).toBe(200)),
  };
}

/** One line, so no stack. */
const refusal = (pattern: string) => ({
  code: 1,
  stderr: expect.stringMatching(new RegExp(`^error: .*${pattern}.*\n$`)),
});

test('a broker and a controller run from a file, refuse a second broker on the directory, and stop on a signal', async () => {
  const { run, answers, url } = await installation();
  const [broker, controller] = [run('broker'), run('controller')];
  await answers('/health/ready');
  await writeValues(url, 'notes', ['before']);

  const second = run('broker', [`listeners=PLAINTEXT://127.0.0.1:${await freePort()}`]);
  expect(await second.ended).toMatchObject(refusal('Another running broker has broker.id=7'));
  const third = run('broker', ['broker.id=8', `listeners=PLAINTEXT://127.0.0.1:${await freePort()}`]);
  expect(await third.ended).toMatchObject(refusal('logs.* locked'));
  await writeValues(url, 'notes', ['after']);
  expect(await readValues(url, 'notes')).toEqual(['before', 'after']);

  broker.child.kill('SIGTERM');
  expect(await broker.ended).toMatchObject({ code: 0, stderr: '' });
  controller.child.kill('SIGINT');
  expect(await controller.ended).toMatchObject({ code: 0, stderr: '' });
});

test('a broker that waits for a controller stops on a signal', async () => {
  const { run, cwd } = await installation();
  const broker = run('broker');
  await eventually(() => expect(readdirSync(cwd)).toContain('logs'));
  broker.child.kill('SIGTERM');
  expect(await broker.ended).toMatchObject({ code: 0, stderr: '' });
});

test('a port in use is named', async () => {
  const { run, port } = await installation();
  const squatter = await holdPort(port);
  onTestFinished(() => void squatter.close());
  expect(await run('broker').ended).toMatchObject(refusal(`${port}.* in use`));
});

test('an unreachable Redis is named without its password, and nothing is stored', async () => {
  const { run, cwd } = await installation();
  const address = `127.0.0.1:${await freePort()}`;
  const services = ['broker', 'controller'].map((kind) =>
    run(kind, [`metadata.url=redis://:hunter2@${address}`]),
  );
  for (const { ended } of services) {
    const result = await ended;
    expect(result).toMatchObject(refusal(address));
    expect(result.stdout + result.stderr).not.toContain('hunter2');
  }
  expect(readdirSync(cwd)).toEqual(['server.properties']);
});

test('a wrong value is named with its key, its source and what is allowed, and nothing is stored', async () => {
  const { run, cwd } = await installation();
  expect(await run('broker', ['log.segment.bytes=1GB']).ended).toMatchObject(
    refusal('log.segment.bytes cannot be "1GB" \\(--override\\). Allowed'),
  );
  expect(await run('controller', [], { HIGHWATER_LOG_LEVEL: 'loud' }).ended).toMatchObject(
    refusal('"loud" \\(the variable HIGHWATER_LOG_LEVEL\\). Allowed'),
  );
  expect(readdirSync(cwd)).toEqual(['server.properties']);
});

test('a missing file is named', async () => {
  expect(await highwater(['broker', 'absent.properties']).ended).toMatchObject(refusal('absent.properties'));
});

test('--version is the package version', async () => {
  expect(await highwater(['--version']).ended).toEqual({
    code: 0,
    stdout: `${manifest.version}\n`,
    stderr: '',
  });
});
