import { type ClusterLayout, SERVICE_KINDS, startingOrder } from './cluster-layout.ts';
import { ServiceProcess, SHARED_COMMAND } from './service-process.ts';

/** The child processes of a cluster on this machine: one for each service, or one for all of them. */
export class Supervisor {
  readonly processes: readonly ServiceProcess[];

  constructor({ services, env }: ClusterLayout, { singleProcess = false } = {}) {
    this.processes = singleProcess
      ? [new ServiceProcess({ kind: SHARED_COMMAND, name: "The cluster's process", services, env })]
      : services.map((service) => new ServiceProcess({ ...service, env }));
  }

  /** Rejects as soon as one service fails to start. The caller must then `stop` the others. */
  async start(firstBrokers?: number): Promise<void> {
    for (const group of startingOrder(this.processes, firstBrokers))
      await Promise.all(group.map((child) => child.start()));
  }

  async stop(): Promise<void> {
    for (const kind of [...SERVICE_KINDS, SHARED_COMMAND]) {
      const group = this.processes.filter((child) => child.kind === kind);
      await Promise.all(group.map((child) => child.kill('SIGTERM')));
    }
  }

  /** Sends every signal synchronously, so that an `exit` handler can call this too. */
  async kill(): Promise<void> {
    await Promise.all(this.processes.map((child) => child.kill('SIGKILL')));
  }
}
