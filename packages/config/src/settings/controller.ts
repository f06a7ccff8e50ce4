import { boolean, integer } from '../value-types.ts';
import type { Settings } from './setting.ts';

export const CONTROLLER_SETTINGS = {
  'auto.leader.rebalance.enable': {
    type: boolean,
    default: 'true',
    description: "Whether leadership returns to each partition's first replica.",
  },
  'leader.imbalance.check.interval.seconds': {
    type: integer(1, 86_400),
    default: '5',
    description: 'How often the controller looks for leaderships to return.',
  },
} as const satisfies Settings;
