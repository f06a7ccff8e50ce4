import { integer } from './value-types.ts';

/** The broker's settings for moving replicas. */
export const MOVE_SETTINGS = {
  'replica.move.bytes.per.second': {
    type: integer(1),
    default: `${50 * 2 ** 20}`,
    description:
      'The most that the broker sends, and the most that it takes in, for moves that were given no throttle.',
  },
} as const;
