import { directory, integer, optional } from './value-types.ts';

/** The broker's settings for its disk as a whole. */
export const DISK_SETTINGS = {
  'log.dirs': {
    type: optional(directory),
    default: '',
    synonym: 'log.dir',
    description: 'Where the broker keeps its records. Unset, it is `data/broker-<broker.id>`.',
  },
  'log.dirs.min.free.bytes': {
    type: optional(integer(0)),
    default: '',
    description:
      'The free space below which the broker refuses records. Unset, it is the smaller of 64 MiB and 5% of the file system.',
  },
  'log.scrub.bytes.per.second': {
    type: integer(0),
    default: `${2 ** 20}`,
    description: 'How fast the broker reads its logs in the background to find damage. 0 turns that off.',
  },
} as const;
