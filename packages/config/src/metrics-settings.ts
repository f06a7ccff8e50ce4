import { endpoint } from './addresses.ts';
import { optional } from './value-types.ts';

/** Every service's settings for being watched. */
export const METRICS_SETTINGS = {
  'metrics.listener': {
    type: optional(endpoint),
    default: '',
    description:
      'A port that serves only `/metrics` and the checks under `/health/`, with no login and no TLS. Unset, there is none.',
  },
} as const;
