import type { Socket } from 'node:net';
import type { BrokerConfig } from '@highwater/config';
import type { DescriptorShares } from '../descriptors.ts';

/**
 * Counts the clients' connections on every listener, from before their first byte until they close.
 * Kafka's counterpart is `ConnectionQuotas`.
 */
export class ConnectionLimits {
  readonly #config: BrokerConfig;
  readonly #descriptors: DescriptorShares;
  readonly #byAddress = new Map<string, number>();
  #count = 0;

  constructor(config: BrokerConfig, descriptors: DescriptorShares) {
    this.#config = config;
    this.#descriptors = descriptors;
  }

  /** Counts the connection, or returns the reason why it must be refused. */
  admit(socket: Socket, address: string): string | undefined {
    const { 'max.connections': max, 'max.connections.per.ip': maxPerAddress } = this.#config;
    const { limit, clientConnections } = this.#descriptors;
    if (this.#count >= max) return `The broker has its max.connections of ${max}.`;
    if (this.#count >= clientConnections)
      return `A limit of ${limit} open files leaves room for ${clientConnections} clients. Raise it (ulimit -Hn).`;
    if ((this.#byAddress.get(address) ?? 0) >= maxPerAddress)
      return `That address has its max.connections.per.ip of ${maxPerAddress}.`;
    this.#add(address, 1);
    socket.once('close', () => this.#add(address, -1));
    return undefined;
  }

  #add(address: string, change: 1 | -1): void {
    this.#count += change;
    const count = (this.#byAddress.get(address) ?? 0) + change;
    if (count > 0) this.#byAddress.set(address, count);
    else this.#byAddress.delete(address);
  }
}
