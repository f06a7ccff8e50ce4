import { hostName, listener, listenerProtocol } from '../addresses.ts';
import { integer, listOf, MAX_INT32, webOrigin } from '../value-types.ts';
import { MIB, MINUTE_MS } from './setting.ts';

/** The broker's settings for its public ports. */
export const LISTENER_SETTINGS = {
  listeners: {
    type: listOf(listener, 1),
    default: 'PLAINTEXT://127.0.0.1:9092',
    description: 'Where clients connect. An empty host means every interface.',
  },
  'advertised.listeners': {
    type: listOf(listener),
    default: '',
    description:
      "The address that clients are given for each listener. A listener left out is advertised as it is, with this machine's host name for a wildcard.",
  },
  'listener.security.protocol.map': {
    type: listOf(listenerProtocol),
    default: '',
    description: 'The protocol of each listener with a name of your own.',
  },
  'max.connections': {
    type: integer(0, MAX_INT32),
    default: '20000',
    description:
      'The most connections from clients, over HTTP and the Kafka protocol. One more is closed at once.',
  },
  'max.connections.per.ip': {
    type: integer(1, MAX_INT32),
    default: '10000',
    description: 'The most of those from one address.',
  },
  'connections.max.idle.ms': {
    type: integer(1),
    default: `${10 * MINUTE_MS}`,
    description: "How long a Kafka client's connection stays open with no request.",
  },
} as const;

export const HTTP_SETTINGS = {
  'http.max.body.bytes': {
    type: integer(1, 64 * MIB),
    default: `${16 * MIB}`,
    description: 'The largest HTTP request body.',
  },
  'http.max.waiting.reads': {
    type: integer(0, MAX_INT32),
    default: '10000',
    description: 'The most HTTP reads that may wait for records at once.',
  },
  'http.keep.alive.timeout.ms': {
    type: integer(1000, 24 * 60 * MINUTE_MS),
    // The default outlasts the 600 s for which Google Cloud's load balancers keep an idle connection. Most keep it
    // for less.
    default: `${11 * MINUTE_MS}`,
    description:
      "How long an HTTP connection stays open with no request. Keep it above a load balancer's idle time, or that may send a request as the broker closes.",
  },
  'http.allowed.hosts': {
    type: listOf(hostName),
    default: '',
    description:
      'Names accepted in the `Host` header, besides IP addresses, `localhost` and the advertised hosts.',
  },
  'http.cors.origins': {
    type: listOf(webOrigin),
    default: '',
    description: 'The web origins whose pages may call the HTTP API.',
  },
} as const;
