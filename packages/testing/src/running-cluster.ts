import { setTimeout as delay } from 'node:timers/promises';
import type { Cluster, KillSignal, ServiceId } from './cluster.ts';
import { ServiceLog } from './service-log.ts';
import type { LocalBroker, ServiceProcess, Supervisor } from './supervisor/index.ts';

const ELECTION_TIMEOUT_MS = 30_000;
const POLL_MS = 50;

type ElectedKind = 'controller' | 'coordinator';

/** The controls of a cluster, as plain functions so that callers can destructure them. */
export function controlsOf(supervisor: Supervisor, dir: string, tearDown: () => Promise<void>): Cluster {
  const services = new Map(supervisor.services.map((service) => [service.spec.name, service]));
  const logs = new Map(supervisor.services.map((service) => [service, new ServiceLog(service)]));
  let stopped: Promise<void> | undefined;

  function serviceOf(id: ServiceId): ServiceProcess {
    const service = services.get(typeof id === 'number' ? `broker-${id}` : id);
    if (service) return service;
    throw new RangeError(
      `There is no service ${JSON.stringify(id)}, only ${[...services.keys()].join(', ')}.`,
    );
  }

  function brokerOf(id: number): LocalBroker {
    const broker = supervisor.brokers[id - 1];
    if (broker) return broker;
    throw new RangeError(`There is no broker ${id}, only 1 to ${supervisor.brokers.length}.`);
  }

  const urlOf = (id: number) => `${supervisor.access.scheme}://${brokerOf(id).address}`;
  const logOf = (id: ServiceId) => logs.get(serviceOf(id))?.lines ?? [];
  const stop = () => (stopped ??= tearDown());

  /** Its id is random, and only its log ties it to a process. */
  function runsAs(kind: ElectedKind, name: ServiceId, id: string): boolean {
    const line = logOf(name).findLast((line) => line.includes(`"${kind} started"`));
    return serviceOf(name).pid !== undefined && line !== undefined && JSON.parse(line)[`${kind}Id`] === id;
  }

  async function findActive<Kind extends ElectedKind>(kind: Kind): Promise<`${Kind}-${number}`> {
    const { Admin } = await import('@highwater/client');
    // Short, so that a frozen broker is passed over.
    await using admin = new Admin({ ...supervisor.connection, timeoutMs: 2_000 });
    const names = [...services.keys()].filter((name) => name.startsWith(`${kind}-`));
    const deadline = AbortSignal.timeout(ELECTION_TIMEOUT_MS);
    while (!deadline.aborted) {
      const id = (await admin.describeCluster())[kind]?.id;
      const active = id && names.find((name) => runsAs(kind, name as ServiceId, id));
      if (active) return active as `${Kind}-${number}`;
      await delay(POLL_MS);
    }
    throw new Error(`No running ${kind} became active, or log.level is above info and hides which.`);
  }

  return {
    url: urlOf(1),
    urls: supervisor.brokers.map(({ id }) => urlOf(id)),
    bootstrap: supervisor.bootstrap,
    get connection() {
      return supervisor.connection;
    },
    dir,
    urlOf,
    logOf,
    logDirOf: (id) => brokerOf(id).logDir,
    pidOf: (id) => serviceOf(id).pid,
    activeController: () => findActive('controller'),
    activeCoordinator: () => findActive('coordinator'),
    kill: async (id, signal: KillSignal = 'SIGKILL') => serviceOf(id).kill(signal),
    async restart(id) {
      await serviceOf(id).kill('SIGTERM');
      if (stopped) throw new Error('The cluster has been stopped.');
      await serviceOf(id).start();
    },
    freeze: (id) => serviceOf(id).freeze(),
    thaw: (id) => serviceOf(id).thaw(),
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
