import { endpoint, reachableHost } from '../addresses.ts';
import { boolean, integer, MAX_INT32, oneOf, optional, storeUrl } from '../value-types.ts';
import type { Settings } from './setting.ts';
import { TLS_SETTINGS } from './tls.ts';

/** The settings that brokers, controllers and coordinators all have. */
export const SERVICE_SETTINGS = {
  'metadata.url': {
    type: storeUrl,
    description: 'The metadata store. Every service of a cluster names the same one.',
  },
  'internal.listener': {
    type: endpoint,
    default: '127.0.0.1:0',
    description: 'Where other services call this one. Port 0 picks a free port.',
  },
  'internal.advertised.host': {
    type: optional(reachableHost),
    default: '',
    description:
      "The host that other services are told to call. Unset, it is the host of `internal.listener` or, for a wildcard, this machine's first non-loopback address.",
  },
  'metrics.listener': {
    type: optional(endpoint),
    default: '',
    description:
      'A port that serves only `/metrics` and the checks under `/health/`, with no login and no TLS. Unset, there is none.',
  },
  ...TLS_SETTINGS,
  'broker.session.timeout.ms': {
    type: integer(100, MAX_INT32),
    default: '4000',
    description: 'How long a silent service keeps its lease in the metadata store.',
  },
  'log.level': {
    type: oneOf('debug', 'info', 'warn', 'error', 'silent'),
    default: 'info',
    description: 'The least severe messages that the service prints.',
  },
  'delete.topic.enable': {
    type: boolean,
    default: 'true',
    description: 'Whether topics can be deleted.',
  },
  'unclean.leader.election.enable': {
    type: boolean,
    default: 'false',
    description:
      'Whether an out-of-sync replica may lead when no other can. That loses acknowledged records.',
  },
} as const satisfies Settings;
