import type { RequestContext } from './handler.ts';

export interface Endpoint {
  readonly nodeId: number;
  readonly host: string;
  readonly port: number;
  readonly rack: string | null;
}

/** The live brokers in order of id, at their addresses for the listener that the request came in on. */
export function liveEndpoints({ broker, listenerName }: RequestContext): Endpoint[] {
  const endpoints: Endpoint[] = [];
  for (const { id, live, listeners, rack } of broker.metadata.image.brokers.values()) {
    const listener = listeners.find(({ name }) => name === listenerName);
    if (live && listener) endpoints.push({ nodeId: id, host: listener.host, port: listener.port, rack });
  }
  return endpoints.sort((a, b) => a.nodeId - b.nodeId);
}

/** The broker to name as the controller. Every broker forwards admin requests, so it is this one if this one is live. */
export function controllerIdAmong(endpoints: readonly Endpoint[], { config }: RequestContext): number {
  return (endpoints.find(({ nodeId }) => nodeId === config['broker.id']) ?? endpoints[0])?.nodeId ?? -1;
}
