import { InvalidArgumentError } from 'commander';
import { integerFrom, oneOf, type Properties, trueOrFalse } from '../arguments.ts';
import type { ClusterOptions } from '../tool.ts';

export const LINE_PROPERTIES = {
  'parse.key': trueOrFalse,
  'key.separator': (text: string): string => {
    if (text === '') throw new InvalidArgumentError('The separator cannot be empty.');
    return text;
  },
  'ignore.error': trueOrFalse,
  'null.marker': String,
};

export const PRODUCER_PROPERTIES = {
  acks: oneOf({ all: 'all', '-1': 'all', 1: 1, 0: 0 }),
  'linger.ms': integerFrom(0),
  'batch.size': integerFrom(0),
  'max.request.size': integerFrom(1),
  'buffer.memory': integerFrom(1),
  'delivery.timeout.ms': integerFrom(1),
  'client.id': String,
};

export type LineProperties = Properties<typeof LINE_PROPERTIES>;

export interface ConsoleProducerOptions extends ClusterOptions {
  topic: string;
  property?: LineProperties;
  producerProperty?: Properties<typeof PRODUCER_PROPERTIES>;
}
