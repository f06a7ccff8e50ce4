import { startCluster } from '@highwater/testing';
import { expect, test } from 'vitest';
import { api } from '../support/api.ts';
import { createAuthority } from '../support/certificates.ts';
import { eventually, freePort, launch, succeed, temporaryDirectory } from '../support/commands.ts';
import { pathOf } from '../support/deploy.ts';
import { workloadOf } from '../support/kubernetes.ts';
import { readValues, writeValues } from '../support/values.ts';

const SCRIPT = pathOf('deploy/kubernetes/base/start-redis.sh');
const ORDINALS = [0, 1, 2];

test('a password that would break the URL is refused, and not shown', async () => {
  const env = { PATH: process.env.PATH, POD_NAME: '127.0.0.1', REDIS_PASSWORD: 'a@b c' };
  const { code, stderr } = await launch('sh', [SCRIPT, 'server'], { env, cwd: temporaryDirectory() }).ended;
  expect([code, stderr.includes('a@b')]).toEqual([1, false]);
  expect(stderr).toContain('only letters, digits');
});

// Loopback addresses stand for the pods' Services. As behind those, a pod's calls come from another address.
test.each([false, true])(
  "the manifests' Redis fails over, and keeps its master through restarts, a new password and lost volumes (TLS: %s)",
  async (hasTls) => {
    using authority = await createAuthority();
    const { key, certificate } = await authority.issue({
      hosts: ORDINALS.flatMap((n) => [`127.0.0.1${n}`, `127.0.0.2${n}`]),
    });
    for (const [name, text] of Object.entries({
      'tls.key': key,
      'tls.crt': certificate,
      'ca.crt': authority.ca,
    }))
      authority.write(text, name);
    const firstPort = await freePort(2);
    let password = 'first';
    function pod(kind: 'redis' | 'sentinel', ordinal: number) {
      const isServer = kind === 'redis';
      const [host, port] = isServer
        ? [`127.0.0.1${ordinal}`, firstPort]
        : [`127.0.0.2${ordinal}`, firstPort + 1];
      const cwd = temporaryDirectory();
      const { command, readinessProbe } = workloadOf(kind).container;
      const flags = `-h ${host} -p ${port}${hasTls ? ` --tls --cacert ${authority.caFile}` : ''}`;
      const options = () => ({
        cwd,
        env: {
          PATH: process.env.PATH,
          POD_NAME: host,
          REDIS_PASSWORD: password,
          REDISCLI_AUTH: password,
          CLI_FLAGS: flags,
          TLS_DIR: hasTls ? authority.dir : '',
          FIRST_MASTER: '127.0.0.10',
          REDIS_PORT: `${firstPort}`,
          SENTINEL_PORT: `${firstPort + 1}`,
        },
      });
      let running: ReturnType<typeof launch>;
      return {
        host,
        address: `${host}:${port}`,
        start() {
          running = launch('sh', [SCRIPT, command[2], '--bind', host], options());
        },
        async kill() {
          running.signalGroup('SIGKILL');
          await running.ended;
        },
        wipe: () => succeed('find', [cwd, '-mindepth', 1, '-delete']),
        ask: (words: string) => succeed('redis-cli', `${flags} ${words}`.split(' '), options()),
        probe: () => succeed('sh', ['-c', readinessProbe.exec.command[2]], options()),
      };
    }
    const servers = ORDINALS.map((ordinal) => pod('redis', ordinal));
    const sentinels = ORDINALS.map((ordinal) => pod('sentinel', ordinal));
    const pods = [...servers, ...sentinels];
    const masterBy = async ({ ask }) =>
      (await ask('sentinel get-master-addr-by-name highwater')).split('\n')[0];
    const settledOn = (master: string) =>
      eventually(async () => {
        for (const sentinel of sentinels)
          expect(await sentinel.ask('info sentinel')).toContain(
            `address=${master}:${firstPort},slaves=2,sentinels=3`,
          );
        for (const { host, ask } of servers)
          expect(await ask('info replication')).toContain(
            host === master ? 'role:master' : `master_host:${master}`,
          );
        for (const { probe } of pods) await probe();
      }, 90_000);

    for (const { start } of pods) start();
    await settledOn(servers[0].host);
    const hosts = sentinels.map(({ address }) => address).join();
    const metadataUrl = `redis${hasTls ? 's' : ''}+sentinel://:${password}@${hosts}/highwater?sentinelPassword=${password}`;
    const config = { 'metadata.ssl.truststore.location': hasTls ? authority.caFile : '' };
    await using cluster = await startCluster({ metadataUrl, config, brokers: 1, topics: ['orders'] });
    await writeValues(cluster.url, 'orders', [1]);

    await servers[0].kill();
    await eventually(async () => expect(await masterBy(sentinels[0])).not.toBe(servers[0].host), 90_000);
    const promoted = await masterBy(sentinels[0]);
    servers[0].start();
    await settledOn(promoted);
    await api(cluster.url, '/topics', { name: 'later' });
    expect(await readValues(cluster.url, 'orders')).toEqual([1]);
    await cluster.stop();

    for (const { kill } of pods) await kill();
    await Promise.all([servers[0].wipe(), sentinels[0].wipe()]);
    password = 'second';
    // The Sentinels would rightly replace a master that took 3 s longer to start than they did.
    for (const { start } of servers) start();
    for (const { ask } of servers) await eventually(async () => expect(await ask('ping')).toBe('PONG\n'));
    for (const { start } of sentinels) start();
    await settledOn(promoted);
    expect(await servers[0].ask('exists highwater:/brokers/topics/later')).toBe('1\n');
  },
  400_000,
);
