import { endpoint } from './addresses.ts';
import { optional } from './value-types.ts';

/** Every service's settings for being watched. */
export const METRICS_SETTINGS = {
  'metrics.listener': {
    type: optional(endpoint),
    default: '',
    description: 'A port that serves only `/metrics`, with no login. Unset, there is none.',
  },
} as const;
