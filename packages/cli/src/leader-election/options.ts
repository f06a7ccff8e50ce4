import type { ElectionType } from '@highwater/protocol';
import type { ClusterOptions } from '../tool.ts';

export interface ElectionOptions extends ClusterOptions {
  electionType: ElectionType;
  topic?: string;
  partition?: number;
  allTopicPartitions?: boolean;
  execute?: boolean;
}
