import type { Handler } from '../handler.ts';
import { listPartitionReassignments } from './list-partition-reassignments.ts';

export const MOVE_HANDLERS: readonly Handler[] = [listPartitionReassignments];
