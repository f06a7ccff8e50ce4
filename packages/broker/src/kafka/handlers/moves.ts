import type { Handler } from '../handler.ts';
import { alterPartitionReassignments } from './alter-partition-reassignments.ts';
import { listPartitionReassignments } from './list-partition-reassignments.ts';

export const MOVE_HANDLERS: readonly Handler[] = [alterPartitionReassignments, listPartitionReassignments];
