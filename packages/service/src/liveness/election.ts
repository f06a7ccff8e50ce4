import type { ActiveLease, Lease } from '@highwater/metadata';
import { checkIncarnation, PeerWatch, type Route, type WatchRequest } from '@highwater/rpc';
import { sleep } from '@highwater/runtime';
import type { Environment } from '../environment.ts';
import { gauge } from '../metrics/metric.ts';
import { LeaseKeeper } from './lease-keeper.ts';

/** The long poll by which a standby notices that the active process has died. */
const WatchActive: Route<WatchRequest, { readonly sequence: number }> = { name: 'watch-active' };

/**
 * Elects the active controller or coordinator, as ZooKeeper's `/controller` node does for Kafka. A standby acquires
 * the lease when it is free, or as soon as its holder's process is gone. Two processes can briefly both believe
 * that they won, so whatever the winner writes must be fenced.
 */
export class Election {
  readonly id: string;
  readonly #environment: Environment;
  readonly #leaseName: string;
  readonly #ttlMs: number;
  #keeper: LeaseKeeper | undefined;
  #lease: Lease | undefined;
  #activePeer: PeerWatch<{ readonly sequence: number }> | undefined;

  /** Construct this before the transport listens, since it registers a route. */
  constructor(environment: Environment, leaseName: string, ttlMs: number) {
    this.id = environment.random.id();
    this.#environment = environment;
    this.#leaseName = leaseName;
    this.#ttlMs = ttlMs;
    environment.transport.handle(WatchActive, async (request, context) => {
      checkIncarnation(request, this.id);
      if (request.afterSequence === 0) await sleep(environment.clock, request.waitMs, context.signal);
      return { sequence: 0 };
    });
    const labels = { role: leaseName.slice(1) };
    environment.metrics?.add(() => [
      gauge('highwater_elected', 'Whether this process holds the lease, and is no standby.', [
        { labels, value: Number(this.won) },
      ]),
    ]);
  }

  get won(): boolean {
    return this.#lease?.holder === this.id;
  }

  /** Starts to compete for the lease. `address` is where other services can call this one. */
  stand(address: string): void {
    const ttlMs = this.#ttlMs;
    const value = JSON.stringify({ address } satisfies ActiveLease);
    const request = { name: this.#leaseName, holder: this.id, value, ttlMs };
    this.#keeper = new LeaseKeeper(this.#environment, ttlMs, {
      nextRequest: () => {
        const active = this.#activePeer;
        return active?.isSuspected(ttlMs) ? { ...request, replaces: active.peer.incarnation } : request;
      },
    });
  }

  /** Call this with the leases of each update from the store. */
  observe(leases: ReadonlyMap<string, Lease>): void {
    const lease = leases.get(this.#leaseName);
    this.#lease = lease;
    if (!lease) this.#keeper?.acquireNow();
    const activeId = this.won ? undefined : lease?.holder;
    if (activeId === this.#activePeer?.peer.incarnation) return;
    this.#activePeer?.stop();
    this.#activePeer = undefined;
    if (!lease || activeId === undefined) return;
    const peer = { address: (JSON.parse(lease.value) as ActiveLease).address, incarnation: activeId };
    this.#activePeer = new PeerWatch(this.#environment, WatchActive, peer, () => this.#keeper?.acquireNow());
  }

  /** Stops competing, and releases the lease if this process holds it. */
  async withdraw(): Promise<void> {
    this.#activePeer?.stop();
    await this.#keeper?.release();
  }
}
