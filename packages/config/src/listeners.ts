import { hostname } from 'node:os';
import { isWildcard, type Listener, type SecurityProtocol, securityProtocol } from './addresses.ts';
import type { Layers } from './layers.ts';
import type { BROKER_SETTINGS, BrokerConfig, ValuesOf } from './settings/index.ts';

/** Checks the three listener settings against each other, and completes the advertised addresses. */
export function resolveListeners(
  values: ValuesOf<typeof BROKER_SETTINGS>,
  layers: Layers,
): Pick<BrokerConfig, 'listeners' | 'advertised.listeners' | 'listenerProtocols'> {
  // A file made for Kafka lists its controller's port too, which must not become a port for clients.
  const controllerNames = layers.listenerNames('controller.listener.names');
  const forClients = (key: 'listeners' | 'advertised.listeners'): Listener[] => {
    const repeated = firstRepeat(values[key].map(({ name }) => name));
    if (repeated)
      throw layers.conflict(key, `Each listener needs its own name, and ${repeated} is used twice.`);
    return values[key].filter(({ name }) => !controllerNames.includes(name));
  };
  const listeners = forClients('listeners');
  const advertised = forClients('advertised.listeners');

  if (listeners.length === 0) throw layers.conflict('listeners', 'A broker needs a listener for clients.');
  const address = firstRepeat(
    listeners.filter(({ port }) => port !== 0).map(({ host, port }) => `${host}:${port}`),
  );
  if (address)
    throw layers.conflict('listeners', `Each listener needs its own port, and ${address} is used twice.`);
  const listenerProtocols = new Map<string, SecurityProtocol>();
  for (const { name } of listeners) {
    const protocol = protocolOf(name, values);
    if (!protocol) {
      throw layers.conflict(
        'listeners',
        `Name the listener PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL, or add ${name} and one of those to listener.security.protocol.map, as in ${name}:SASL_SSL.`,
      );
    }
    listenerProtocols.set(name, protocol);
  }
  for (const { name, host } of advertised) {
    if (!listeners.some((listener) => listener.name === name)) {
      throw layers.conflict('advertised.listeners', `No listener in listeners is named ${name}.`);
    }
    if (host !== '' && isWildcard(host)) {
      throw layers.conflict(
        'advertised.listeners',
        `Clients cannot connect to ${host}. Give a host that they can reach.`,
      );
    }
  }

  return {
    listeners,
    listenerProtocols,
    'advertised.listeners': listeners.map((listener) => {
      const { name, host, port } = advertised.find((other) => other.name === listener.name) ?? listener;
      return { name, host: isWildcard(host) ? hostname().toLowerCase() : host, port: port || listener.port };
    }),
  };
}

/** Returns the protocol that the map gives a listener, or else the one that it is named after. */
export function protocolOf(
  name: string,
  values: ValuesOf<typeof BROKER_SETTINGS>,
): SecurityProtocol | undefined {
  const mapped = values['listener.security.protocol.map'].findLast((pair) => pair.name === name);
  return mapped?.protocol ?? securityProtocol.parse(name);
}

function firstRepeat(items: readonly string[]): string | undefined {
  return items.find((item, index) => items.indexOf(item) !== index);
}
