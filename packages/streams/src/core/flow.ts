import { checkKey, synchronous } from './checks.ts';
import type { Plan, Step, SubTopology } from './plan.ts';
import { readRepartition, writeRepartition } from './repartition.ts';
import type { Mapper } from './types.ts';

/** What is known of all the records at a point in a topology. */
export interface Traits {
  /** A key may have changed, so the records need a repartition before an aggregation or a join. */
  readonly isRekeyed: boolean;
  /** The keys come from a `keyDeserializer`, and their original bytes travel with them. */
  readonly hasDecodedKeys: boolean;
  /** The values are still the text that `deserializers.text` read. */
  readonly isText: boolean;
}

const NEW_KEYS: Partial<Traits> = { isRekeyed: true, hasDecodedKeys: false };

/** One node of a topology, as a `ProcessorNode` is in Kafka Streams. It passes each record to all its steps. */
export class Flow<Value> {
  readonly plan: Plan;
  readonly subTopology: SubTopology;
  readonly traits: Traits;
  readonly #steps: Step<Value>[] = [];

  /** Adds a sub-topology that reads `topic`, and returns its source node. */
  static reading<Value>(
    plan: Plan,
    topic: string,
    read: (next: Step<Value>) => SubTopology['process'],
    traits: Traits,
    upstream?: SubTopology,
  ): Flow<Value> {
    const process = read((value, record, scope, original) => flow.emit(value, record, scope, original));
    const flow: Flow<Value> = new Flow(plan, plan.addSubTopology(topic, upstream, process), traits);
    return flow;
  }

  constructor(plan: Plan, subTopology: SubTopology, traits: Traits) {
    this.plan = plan;
    this.subTopology = subTopology;
    this.traits = traits;
  }

  readonly emit: Step<Value> = (value, record, scope, original) => {
    for (const step of this.#steps) step(value, record, scope, original);
  };

  add(step: Step<Value>): void {
    this.plan.checkOpen();
    this.#steps.push(step);
  }

  /** Makes a node in the same sub-topology. The caller must feed it through `emit`. */
  fork<Next>(changed?: Partial<Traits>): Flow<Next> {
    return new Flow(this.plan, this.subTopology, { ...this.traits, ...changed });
  }

  /** Adds a step, and returns the node that gets the step's results. `changed` gives the traits that it alters. */
  through<Next>(changed: Partial<Traits>, makeStep: (next: Step<Next>) => Step<Value>): Flow<Next> {
    const flow = this.fork<Next>(changed);
    this.add(makeStep(flow.emit));
    return flow;
  }

  keyedBy(operator: string, keyOf: Mapper<Value, string | null>): Flow<Value> {
    const choose = synchronous(operator, keyOf);
    return this.through<Value>(NEW_KEYS, (next) => (value, record, scope, { json }) => {
      const key = choose(value, record);
      if (key !== null) checkKey(key);
      next(value, { key, timestamp: record.timestamp, headers: record.headers }, scope, { json });
    });
  }

  /** Returns a node where each record is in its key's partition. It adds a repartition topic if keys have changed. */
  partitioned(name: string): Flow<Value> {
    if (!this.traits.isRekeyed) return this;
    const topic = this.plan.internalTopic(name, 'repartition');
    this.add(writeRepartition(topic));
    return Flow.reading<Value>(
      this.plan,
      topic,
      readRepartition,
      { ...this.traits, isRekeyed: false },
      this.subTopology,
    );
  }
}
