import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { startRedis, type TestRedis } from '../../../support/redis.ts';
import { until } from '../../../support/time.ts';

const MASTER_NAME = 'highwater';

export type RedisGroup = Awaited<ReturnType<typeof startRedisGroup>>;

/** A master, two replicas and three Sentinels. */
export async function startRedisGroup(logDir: string) {
  const start = (name: string, config: string[], sentinel = false) =>
    startRedis({
      sentinel,
      detached: true,
      config: [`logfile ${JSON.stringify(join(logDir, `${name}.log`))}`, ...config],
    });
  const fastSync = 'repl-diskless-sync-delay 0';
  const first = await start('redis-1', [fastSync]);
  const replicas = [2, 3].map((id) => start(`redis-${id}`, [fastSync, `replicaof 127.0.0.1 ${first.port}`]));
  const servers = [first, ...(await Promise.all(replicas))];
  const dirs = await Promise.all(
    servers.map(async (server) => (await server.command('CONFIG', 'GET', 'dir'))[1]),
  );
  // A Sentinel looks for replicas as it starts, and then only every ten seconds.
  await until(() => checkReplicasOf(first), 20_000);
  const watching = [
    `sentinel monitor ${MASTER_NAME} 127.0.0.1 ${first.port} 2`,
    `sentinel down-after-milliseconds ${MASTER_NAME} 2000`,
    `sentinel failover-timeout ${MASTER_NAME} 5000`,
  ];
  const sentinels = await Promise.all([1, 2, 3].map((id) => start(`sentinel-${id}`, watching, true)));

  async function checkReplicasOf(master: TestRedis) {
    const [role, , followers] = (await master.command('ROLE')) as [string, number, unknown[]];
    if (role !== 'master' || followers.length < servers.length - 1)
      throw new Error("Redis's master lacks a replica.");
  }

  /** Fails while the Sentinels disagree. */
  async function master() {
    const answers = await Promise.all(
      sentinels.map((sentinel) => sentinel.command('SENTINEL', 'GET-MASTER-ADDR-BY-NAME', MASTER_NAME)),
    );
    const agreed = servers.find((server) => answers.every(([, port]) => Number(port) === server.port));
    if (!agreed) throw new Error('The Sentinels name different masters.');
    return agreed;
  }

  const killAll = () => Promise.all(servers.map((server) => server.kill()));
  const restartAll = () => Promise.all(servers.map((server) => server.restart()));
  const everyone = [...servers, ...sentinels];

  return {
    url: `redis+sentinel://${sentinels.map(({ port }) => `127.0.0.1:${port}`).join(',')}/${MASTER_NAME}`,
    ports: everyone.map(({ port }) => port),
    servers,
    master,
    killAll,
    restartAll,
    check: async () => checkReplicasOf(await master()),
    orderFailover: () => sentinels[0].command('SENTINEL', 'FAILOVER', MASTER_NAME),
    async backUp() {
      const source = await master();
      await source.command('SAVE');
      return readFileSync(join(dirs[servers.indexOf(source)], 'dump.rdb'));
    },
    async restore(backup: Buffer) {
      await killAll();
      for (const dir of dirs) {
        rmSync(join(dir, 'appendonlydir'), { recursive: true, force: true });
        // Redis takes a lone append-only file as its base, and a snapshot is a valid one.
        writeFileSync(join(dir, 'appendonly.aof'), backup);
      }
      await restartAll();
    },
    stop: () => Promise.all(everyone.map((node) => node.stop())),
  };
}
