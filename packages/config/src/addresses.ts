import { BlockList, isIP, isIPv6 } from 'node:net';
import { networkInterfaces } from 'node:os';
import { integer, oneOf, type ValueType } from './value-types.ts';

export interface Endpoint {
  /** An IPv6 address has no brackets here. An empty host means every interface, as it does to `net.Server.listen`. */
  readonly host: string;
  /** Port 0 lets the system pick one. */
  readonly port: number;
}

export interface Listener extends Endpoint {
  /** The listener's name, in upper case. */
  readonly name: string;
}

export function formatAddress({ host, port }: Endpoint): string {
  return host.includes(':') ? `[${host}]:${port}` : `${host}:${port}`;
}

export function isWildcard(host: string): boolean {
  return host === '' || host === '0.0.0.0' || /^[0:]*:[0:]*$/.test(host);
}

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** Every host name but `localhost` counts as remote, since it could resolve to anything. */
export function isLoopback(host: string): boolean {
  return host === 'localhost' || (isIP(host) !== 0 && LOOPBACK.check(host, isIPv6(host) ? 'ipv6' : 'ipv4'));
}

/** Returns a non-loopback address of this machine at which a listener on the wildcard answers, or else 127.0.0.1. */
export function firstExternalAddress(wildcard: string): string {
  const external = Object.values(networkInterfaces())
    .flatMap((addresses) => addresses ?? [])
    .filter(({ internal, address }) => !internal && !/^(fe80:|169\.254\.)/.test(address));
  const ipv4 = external.find(({ family }) => family === 'IPv4');
  return (ipv4 ?? (wildcard === '0.0.0.0' ? undefined : external[0]))?.address ?? '127.0.0.1';
}

export const hostName: ValueType<string> = {
  allowed: 'a host name or an IP address, without a port',
  parse(text) {
    const bare = text.replace(/^\[(.*)\]$/, '$1');
    return isIPv6(bare) || /^\w[\w.-]*$/.test(text) ? bare.toLowerCase() : undefined;
  },
};

export const reachableHost: ValueType<string> = {
  allowed: 'a host name or an IP address, without a port, and not a wildcard such as 0.0.0.0',
  parse(text) {
    const host = hostName.parse(text);
    return host === undefined || isWildcard(host) ? undefined : host;
  },
};

const portNumber = integer(0, 65535);

export const endpoint: ValueType<Endpoint> = {
  allowed: 'host:port, with IPv6 in brackets',
  parse(text) {
    const [, hostText = '', portText = ''] = /^(\[.*\]|[^:]*):(\d+)$/.exec(text) ?? [];
    const host = hostText === '' ? '' : hostName.parse(hostText);
    const port = portNumber.parse(portText);
    return host === undefined || port === undefined ? undefined : { host, port };
  },
};

export const listener: ValueType<Listener> = {
  allowed: 'NAME://host:port, with IPv6 in brackets',
  parse(text) {
    const [, name = '', rest = ''] = /^([\w-]+):\/\/(.*)$/.exec(text) ?? [];
    const address = endpoint.parse(rest);
    return address && { name: name.toUpperCase(), ...address };
  },
};

export type SecurityProtocol = 'PLAINTEXT' | 'SSL' | 'SASL_PLAINTEXT' | 'SASL_SSL';

export const securityProtocol = oneOf<SecurityProtocol>('PLAINTEXT', 'SSL', 'SASL_PLAINTEXT', 'SASL_SSL');

export const listenerProtocol: ValueType<{ readonly name: string; readonly protocol: SecurityProtocol }> = {
  allowed: 'NAME:PROTOCOL',
  parse(text) {
    const [, name = '', protocolText = ''] = /^([\w-]+)\s*:\s*(\w+)$/.exec(text) ?? [];
    const protocol = securityProtocol.parse(protocolText);
    return protocol && { name: name.toUpperCase(), protocol };
  },
};
