import { oneOf, type Properties, trueOrFalse } from '../arguments.ts';
import type { ClusterOptions } from '../tool.ts';

export const FORMAT_PROPERTIES = {
  'print.timestamp': trueOrFalse,
  'print.partition': trueOrFalse,
  'print.offset': trueOrFalse,
  'print.headers': trueOrFalse,
  'print.key': trueOrFalse,
  'print.value': trueOrFalse,
  'key.separator': String,
  'line.separator': String,
  'headers.separator': String,
  'null.literal': String,
};

export const CONSUMER_PROPERTIES = {
  'group.id': String,
  'client.id': String,
  'auto.offset.reset': oneOf({ earliest: 'earliest', latest: 'latest' }),
  'isolation.level': oneOf({ read_committed: 'read_committed', read_uncommitted: 'read_uncommitted' }),
};

export type FormatProperties = Properties<typeof FORMAT_PROPERTIES>;

export interface ConsoleConsumerOptions extends ClusterOptions {
  topic: string;
  fromBeginning?: boolean;
  group?: string;
  partition?: number;
  offset?: number | 'earliest' | 'latest';
  maxMessages?: number;
  timeoutMs?: number;
  property?: FormatProperties;
  consumerProperty: Properties<typeof CONSUMER_PROPERTIES>;
}
