import { deserializers } from '@highwater/client';
import { checkTopicName } from '@highwater/client/internal';
import { checkNoOptions, checkOptions, synchronous } from './checks.ts';
import { wrongTopology } from './errors.ts';
import { Flow } from './flow.ts';
import { Plan } from './plan.ts';
import { readSource, valueReader } from './source.ts';
import { Stream, type Table } from './stream.ts';
import type { SourceOptions, TableOptions } from './types.ts';

const plans = new WeakMap<Topology, Plan>();

/** What an application does with its topics. `Streams` runs it. */
export class Topology {
  /** The id names the application's consumer group, and begins the names of its internal topics. */
  constructor(applicationId: string, ...extra: []) {
    checkNoOptions('Topology', extra);
    plans.set(this, new Plan(applicationId));
  }

  /** A tombstone comes as a value of null, so put that in `Value` if the topic has any. */
  stream<Value = unknown>(topic: string, options: SourceOptions<Value> = {}): Stream<Value> {
    checkTopicName(topic ?? '');
    // Records were placed by their keys' bytes, which need not be the text that a deserializer makes of them.
    const hasDecodedKeys = (options?.keyDeserializer ?? deserializers.text) !== deserializers.text;
    const isText = options?.valueDeserializer === deserializers.text;
    const traits = { isRekeyed: hasDecodedKeys, hasDecodedKeys, isText };
    return new Stream(Flow.reading<Value>(planOf(this), topic, (next) => readSource(options, next), traits));
  }

  /** The latest value of each key of a compacted topic, for joins. */
  table<Value = unknown>(topic: string, options: TableOptions<Value> = {}): Table<Value> {
    checkTopicName(topic ?? '');
    checkOptions('table', options, { keySerializer: true, valueDeserializer: true });
    return {
      topic,
      serializeKey: options.keySerializer && synchronous('keySerializer', options.keySerializer),
      read: valueReader(options.valueDeserializer),
    };
  }
}

export function planOf(topology: Topology): Plan {
  const plan = plans.get(topology);
  if (!plan) throw wrongTopology('Streams takes a Topology first, and then its options.');
  return plan;
}
