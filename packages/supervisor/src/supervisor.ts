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

  /** Rejects with the first service that fails, and leaves the rest to `stop`. */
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

  /** Every signal is sent before this returns, so it also serves a process that is exiting. */
  async kill(): Promise<void> {
    await Promise.all(this.processes.map((child) => child.kill('SIGKILL')));
  }
}
