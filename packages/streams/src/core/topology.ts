import { deserializers, type Topic } from '@highwater/client';
import { invalidConfig, isTopic } from '@highwater/client/internal';
import { checkedName, checkNoOptions, checkOptions, synchronous } from './checks.ts';
import { Flow } from './flow.ts';
import { Plan, type Step, type Table } from './plan.ts';
import { readSource, validator, valueReader } from './source.ts';
import { Stream } from './stream.ts';
import { inputSource } from './timer.ts';
import type { SourceOptions, TableOptions } from './types.ts';

/** The plans are kept outside the class, so that users of a `Topology` cannot reach them. */
const plans = new WeakMap<Topology, Plan>();

/** Describes what an application does with its topics, as Kafka Streams' `StreamsBuilder` does. `Streams` runs it. */
export class Topology {
  /** The id names the application's consumer group, and begins the names of its internal topics. */
  constructor(applicationId: string, ...extra: []) {
    checkNoOptions('Topology', extra);
    plans.set(this, new Plan(applicationId));
  }

  /** Reads a topic as a stream in which a tombstone is a value of null. */
  stream<Value = unknown>(
    topic: string | Topic<unknown, Value>,
    options: SourceOptions<Value | null> & { tombstones: 'keep' },
  ): Stream<Value | null>;
  /** Reads a topic, by its name, as a stream. By default a tombstone is a value of null, so `Value` must allow for any. */
  stream<Value = unknown>(topic: string, options?: SourceOptions<Value>): Stream<Value>;
  /** Reads a typed topic as a stream of its validator's outputs. By default a tombstone fails its record. */
  stream<Value = unknown>(
    topic: string | Topic<unknown, Value>,
    options?: SourceOptions<Value> & { tombstones?: 'skip' | 'fail' },
  ): Stream<Value>;
  stream<Value>(topic: string | Topic, options: SourceOptions<Value> = {}): Stream<Value> {
    const name = checkedName(topic);
    // Producers partitioned the records by their keys' bytes, which may differ from the deserialized text.
    const hasDecodedKeys = (options?.keyDeserializer ?? deserializers.text) !== deserializers.text;
    const isText = options?.valueDeserializer === deserializers.text && !isTopic(topic);
    const source = inputSource(name);
    const traits = { isRekeyed: hasDecodedKeys, hasDecodedKeys, isText, timeSources: [source] };
    const read = (next: Step<Value>) => readSource(topic, options, source, next);
    return new Stream(Flow.reading<Value>(planOf(this), name, read, traits));
  }

  /** Reads a compacted topic as a table for joins, which has the latest value of each key. */
  table<Value = unknown>(
    topic: string | Topic<unknown, Value>,
    options: TableOptions<Value> = {},
  ): Table<Value> {
    const name = checkedName(topic);
    checkOptions('table', options, { keySerializer: true, valueDeserializer: true });
    const [read, validate] = [valueReader(options.valueDeserializer), validator<Value>(topic)];
    return {
      topic: name,
      serializeKey: options.keySerializer && synchronous('keySerializer', options.keySerializer),
      read: (wire) => validate(read(wire)),
    };
  }
}

export function planOf(topology: Topology): Plan {
  const plan = plans.get(topology);
  if (!plan) throw invalidConfig('Streams takes a Topology first, and then its options.');
  return plan;
}
