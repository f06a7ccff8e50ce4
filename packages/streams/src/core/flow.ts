import { invalidConfig } from '@highwater/client/internal';
import { checkKey, synchronous } from './checks.ts';
import type { Plan, Step, SubTopology } from './plan.ts';
import { readRepartition, writeRepartition } from './repartition.ts';
import type { TimeSource } from './timer.ts';
import type { Mapper } from './types.ts';

/** What is known of all the records at a point in a topology. */
export interface Traits {
  /** A key may have changed, so the records need a repartition before an aggregation or a join. */
  readonly isRekeyed: boolean;
  /** The keys come from a `keyDeserializer`, and their original bytes travel with them. */
  readonly hasDecodedKeys: boolean;
  /** The values are still the text that `deserializers.text` read. */
  readonly isText: boolean;
  /** Where the records' event times come from. There are several after a merge. */
  readonly timeSources: readonly TimeSource[];
}

const NEW_KEYS: Partial<Traits> = { isRekeyed: true, hasDecodedKeys: false };

/** One node of a topology, as a `ProcessorNode` is in Kafka Streams. It passes each record to all its steps. */
export class Flow<Value> {
  readonly plan: Plan;
  /** Where the records come from. Only a merge gives a node several, and such a node counts as rekeyed. */
  readonly subTopologies: readonly SubTopology[];
  readonly traits: Traits;
  readonly #steps: Step<Value>[] = [];

  /** Adds a sub-topology that reads `topic`, and returns its source node. */
  static reading<Value>(
    plan: Plan,
    topic: string,
    read: (next: Step<Value>) => SubTopology['process'],
    traits: Traits,
    upstreams: readonly SubTopology[] = [],
  ): Flow<Value> {
    const process = read((value, record, scope, original) => flow.emit(value, record, scope, original));
    const flow: Flow<Value> = new Flow(plan, [plan.addSubTopology(topic, upstreams, process)], traits);
    return flow;
  }

  constructor(plan: Plan, subTopologies: readonly SubTopology[], traits: Traits) {
    this.plan = plan;
    this.subTopologies = subTopologies;
    this.traits = traits;
  }

  /** The one sub-topology of a node that is not rekeyed. */
  get subTopology(): SubTopology {
    return this.subTopologies[0] as SubTopology;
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
    return new Flow(this.plan, this.subTopologies, { ...this.traits, ...changed });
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

  /** Returns a node that gets the records of this node and of the other. */
  merge(other: Flow<Value>): Flow<Value> {
    this.checkSamePlan('merge', other.plan);
    const [a, b] = [this.traits, other.traits];
    const subTopologies = [...new Set([...this.subTopologies, ...other.subTopologies])];
    const merged = new Flow<Value>(this.plan, subTopologies, {
      // Two topics' partitions are read by different tasks, even if they hold the same keys.
      isRekeyed: a.isRekeyed || b.isRekeyed || subTopologies.length > 1,
      hasDecodedKeys: a.hasDecodedKeys || b.hasDecodedKeys,
      isText: a.isText && b.isText,
      timeSources: [...new Set([...a.timeSources, ...b.timeSources])],
    });
    this.add(merged.emit);
    other.add(merged.emit);
    return merged;
  }

  checkSamePlan(operator: string, plan: Plan): void {
    if (plan !== this.plan) throw invalidConfig(`${operator} needs a stream of the same topology.`);
  }

  /** Returns a node where each record is in its key's partition. It adds a repartition topic if keys have changed. */
  partitioned(name: string): Flow<Value> {
    return this.traits.isRekeyed ? this.repartitioned(name) : this;
  }

  repartitioned(name: string): Flow<Value> {
    const topic = this.plan.internalTopic(name, 'repartition');
    this.add(writeRepartition(topic));
    return Flow.reading<Value>(
      this.plan,
      topic,
      readRepartition,
      { ...this.traits, isRekeyed: false },
      this.subTopologies,
    );
  }
}
