import type { LogDirectory } from '@highwater/storage';
import type { BrokerContext } from '../context.ts';
import type { LocalMetadata } from '../membership/local-metadata.ts';

/** What every part of `partition/` is given. */
export interface PartitionContext extends BrokerContext {
  readonly directory: LogDirectory;
  readonly metadata: LocalMetadata;
}
