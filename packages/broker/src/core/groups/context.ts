import type { ClusterContext } from '../forwarding/context.ts';
import type { MultiReader } from '../forwarding/read/multi-reader.ts';
import type { RecordReader } from '../forwarding/read/record-reader.ts';

export interface GroupContext extends ClusterContext {
  readonly reader: RecordReader;
  readonly multiReader: MultiReader;
}
