import type { TopicAdmin } from '../admin/topic-admin.ts';
import type { RecordReader } from '../forwarding/read/record-reader.ts';
import type { WriteContext } from '../forwarding/write/deliver.ts';
import type { Subscriptions } from './subscriptions.ts';

/** What every part of `queues/` is given. */
export interface QueueContext extends WriteContext {
  readonly reader: RecordReader;
  readonly admin: TopicAdmin;
  readonly subscriptions: Subscriptions;
}
