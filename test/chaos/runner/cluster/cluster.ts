import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { reservePorts, type ServiceKind } from '@highwater/supervisor';
import type { Options } from '../options.ts';
import { Network } from './network.ts';
import { startRedisGroup } from './redis-group.ts';
import { Service } from './service.ts';

/** The Redis servers and Sentinels together, as a node of the network. */
export const REDIS = 'redis';

/** Finds a flipped bit in cold data within about ten seconds. */
const SCRUB = `log.scrub.bytes.per.second=${32 * 2 ** 20}`;
/** Even a short run then deletes jobs that the queues have settled. */
const RETENTION = 'log.retention.check.interval.ms=2000';

export type ChaosCluster = Awaited<ReturnType<typeof prepareCluster>>;
export type Broker = ChaosCluster['brokers'][number];

/** Starts Redis, and prepares the brokers, two controllers and two coordinators. */
export async function prepareCluster(
  dir: string,
  { shape, unclean }: Options,
  onCrash: (message: string) => void,
  brokerCount = Math.max(3, shape.replicas),
) {
  const logDir = join(dir, 'logs');
  mkdirSync(logDir);
  const redis = await startRedisGroup(logDir);
  const network = new Network(join(dir, 'network'));
  network.add(REDIS, redis.ports);

  const reserved = await reservePorts(2 * brokerCount + 4);
  const freePorts = [...reserved.ports];
  // The shell's settings may be those of a real cluster.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('HIGHWATER_'));

  function serviceOf(kind: ServiceKind, id: number, own: string[] = []) {
    const name = `${kind}-${id}`;
    const port = freePorts.pop();
    const overrides = [
      `metadata.url=${redis.url}`,
      `internal.listener=127.0.0.1:${port}`,
      `unclean.leader.election.enable=${unclean}`,
      ...own,
    ];
    const env = { ...Object.fromEntries(inherited), ...network.add(name, [port]) };
    return new Service({ kind, name, overrides, env }, join(logDir, `${name}.log`), onCrash);
  }

  const brokers = freePorts.splice(0, brokerCount).map((port, index) => {
    const id = index + 1;
    const address = `127.0.0.1:${port}`;
    const dataDir = join(dir, `broker-${id}`);
    const own = [
      `broker.id=${id}`,
      `log.dirs=${dataDir}`,
      `listeners=PLAINTEXT://${address}`,
      SCRUB,
      RETENTION,
    ];
    return Object.assign(serviceOf('broker', id, own), { id, address, url: `http://${address}`, dataDir });
  });
  const services = [
    ...brokers,
    ...[1, 2].flatMap((id) => [serviceOf('controller', id), serviceOf('coordinator', id)]),
  ];

  /** Every signal is sent before this returns, so it also serves a process that is exiting. */
  const kill = () => Promise.all(services.map((service) => service.stop('SIGKILL')));
  return {
    brokers,
    services,
    redis,
    network,
    kill,
    async stop() {
      await kill();
      await redis.stop();
      reserved.release();
    },
  };
}
