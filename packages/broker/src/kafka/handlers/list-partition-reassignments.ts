import { ListPartitionReassignments } from '@highwater/protocol/kafka';
import { SUCCESS } from '../admin/outcomes.ts';
import { defineHandler } from '../handler.ts';

/** Replicas cannot be reassigned, so none is ever on the move. */
export const listPartitionReassignments = defineHandler({
  api: ListPartitionReassignments,
  handle: () => ({ ...SUCCESS, topics: [] }),
});
