import { setTimeout as delay } from 'node:timers/promises';
import { Admin } from '@highwater/client';
import {
  type ClusterLayout,
  type LocalBroker,
  type ServiceProcess,
  SHARED_COMMAND,
  type Supervisor,
} from '@highwater/supervisor';
import type { Cluster, KillSignal, ServiceId } from './cluster.ts';
import { ServiceLog } from './service-log.ts';

const ELECTION_TIMEOUT_MS = 30_000;
const POLL_MS = 50;

type ElectedKind = 'controller' | 'coordinator';

interface Service {
  readonly name: string;
  readonly child: ServiceProcess;
  readonly log: ServiceLog;
}

/** Builds the `Cluster` that `startCluster` returns, from plain functions so that callers can destructure it. */
export function controlsOf(
  layout: ClusterLayout,
  { processes }: Supervisor,
  dir: string,
  tearDown: () => Promise<void>,
): Cluster {
  const shared = processes.find(({ kind }) => kind === SHARED_COMMAND);
  const services = new Map(
    layout.services.map(({ name }, index) => {
      const child = shared ?? (processes[index] as ServiceProcess);
      return [name, { name, child, log: new ServiceLog(child, name) }];
    }),
  );
  let stopped: Promise<void> | undefined;

  function serviceOf(id: ServiceId): Service {
    const service = services.get(typeof id === 'number' ? `broker-${id}` : id);
    if (service) return service;
    throw new RangeError(
      `There is no service ${JSON.stringify(id)}, only ${[...services.keys()].join(', ')}.`,
    );
  }

  /**
   * A signal hits every service of a shared process. That passes for one broker's fault only if there is no other
   * broker.
   */
  function processToSignal(control: string, id: ServiceId): ServiceProcess {
    const { name, child } = serviceOf(id);
    if (!shared || (name === 'broker-1' && layout.brokers.length === 1)) return child;
    throw new Error(
      `Cannot ${control} ${name} alone, since it shares its process with the other services. ` +
        `With singleProcess, ${control} works only on a cluster's sole broker. Leave that option out to ${control} any service.`,
    );
  }

  function brokerOf(id: number): LocalBroker {
    const broker = layout.brokers[id - 1];
    if (broker) return broker;
    throw new RangeError(`There is no broker ${id}, only 1 to ${layout.brokers.length}.`);
  }

  const urlOf = (id: number) => `${layout.access.scheme}://${brokerOf(id).address}`;
  const logOf = (id: ServiceId) => serviceOf(id).log.lines;
  const stop = () => (stopped ??= tearDown());

  /** Whether the named process runs with this id. The ids are random, and only the log ties one to a process. */
  function runsAs(kind: ElectedKind, name: ServiceId, id: string): boolean {
    const line = logOf(name).findLast((line) => line.includes(`"${kind} started"`));
    return (
      serviceOf(name).child.pid !== undefined && line !== undefined && JSON.parse(line)[`${kind}Id`] === id
    );
  }

  async function findActive<Kind extends ElectedKind>(kind: Kind): Promise<`${Kind}-${number}`> {
    // The timeout is short, so that the client soon gives up on a frozen broker and asks another.
    await using admin = new Admin({ ...layout.connection, timeoutMs: 2_000 });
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
    urls: layout.brokers.map(({ id }) => urlOf(id)),
    bootstrap: layout.bootstrap,
    get connection() {
      return layout.connection;
    },
    dir,
    urlOf,
    logOf,
    logDirOf: (id) => brokerOf(id).logDir,
    pidOf: (id) => serviceOf(id).child.pid,
    activeController: () => findActive('controller'),
    activeCoordinator: () => findActive('coordinator'),
    kill: async (id, signal: KillSignal = 'SIGKILL') => processToSignal('kill', id).kill(signal),
    async restart(id) {
      const child = processToSignal('restart', id);
      await child.kill('SIGTERM');
      if (stopped) throw new Error('The cluster has been stopped.');
      await child.start();
    },
    freeze: (id) => processToSignal('freeze', id).freeze(),
    thaw: (id) => processToSignal('thaw', id).thaw(),
    stop,
    [Symbol.asyncDispose]: stop,
  };
}
