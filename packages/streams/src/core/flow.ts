import { checkKey, synchronous } from './checks.ts';
import type { Plan, Stage, Step } from './plan.ts';
import { readRepartition, writeRepartition } from './repartition.ts';
import type { Mapper } from './types.ts';

/** What is known of all the records at a point in a topology. */
export interface Traits {
  /** They may be in other partitions than their keys call for. */
  readonly isRekeyed: boolean;
  /** Their keys come from a `keyDeserializer`, and still have their bytes. */
  readonly hasDecodedKeys: boolean;
  /** Their values are the text that `deserializers.text` read. */
  readonly isText: boolean;
}

/** A point in a topology: where its records are handled, and the steps that take them from there. */
export class Flow<Value> {
  readonly plan: Plan;
  readonly stage: Stage;
  readonly traits: Traits;
  readonly #steps: Step<Value>[] = [];

  /** The start of a stage. */
  static reading<Value>(
    plan: Plan,
    topic: string,
    read: (next: Step<Value>) => Stage['process'],
    traits: Traits,
    upstream?: Stage,
  ): Flow<Value> {
    const process = read((value, record, scope, original) => flow.emit(value, record, scope, original));
    const flow: Flow<Value> = new Flow(plan, plan.addStage(topic, upstream, process), traits);
    return flow;
  }

  constructor(plan: Plan, stage: Stage, traits: Traits) {
    this.plan = plan;
    this.stage = stage;
    this.traits = traits;
  }

  readonly emit: Step<Value> = (value, record, scope, original) => {
    for (const step of this.#steps) step(value, record, scope, original);
  };

  add(step: Step<Value>): void {
    this.plan.checkOpen();
    this.#steps.push(step);
  }

  /** A point in the same stage, which nothing feeds yet. */
  fork<Next>(changed?: Partial<Traits>): Flow<Next> {
    return new Flow(this.plan, this.stage, { ...this.traits, ...changed });
  }

  through<Next>(makeStep: (next: Step<Next>) => Step<Value>, changed?: Partial<Traits>): Flow<Next> {
    const flow = this.fork<Next>(changed);
    this.add(makeStep(flow.emit));
    return flow;
  }

  keyedBy(operator: string, keyOf: Mapper<Value, string | null>): Flow<Value> {
    const choose = synchronous(operator, keyOf);
    return this.through<Value>(
      (next) => (value, record, scope, original) => {
        const key = choose(value, record);
        if (key !== null) checkKey(key);
        next(value, { key, timestamp: record.timestamp, headers: record.headers }, scope, {
          json: original.json,
        });
      },
      { isRekeyed: true, hasDecodedKeys: false },
    );
  }

  /** The same records, each in its key's partition. */
  partitioned(name: string): Flow<Value> {
    if (!this.traits.isRekeyed) return this;
    const topic = this.plan.internalTopic(name, 'repartition');
    this.add(writeRepartition(topic));
    return Flow.reading<Value>(
      this.plan,
      topic,
      readRepartition,
      { ...this.traits, isRekeyed: false },
      this.stage,
    );
  }
}
