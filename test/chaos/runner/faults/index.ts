import { DISK_FAULTS } from './disks.ts';
import { MOVE_FAULTS } from './moves.ts';
import { NETWORK_FAULTS } from './partitions.ts';
import { PROCESS_FAULTS } from './processes.ts';
import { REDIS_FAULTS } from './redis.ts';
import { SLIP_FAULTS } from './slips.ts';

export const FAULTS = [
  ...PROCESS_FAULTS,
  ...NETWORK_FAULTS,
  ...DISK_FAULTS,
  ...SLIP_FAULTS,
  ...REDIS_FAULTS,
  ...MOVE_FAULTS,
];
