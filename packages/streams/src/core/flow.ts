import { checkKey, synchronous } from './checks.ts';
import type { Plan, Stage, Step } from './plan.ts';
import { readRepartition, writeRepartition } from './source.ts';
import type { Mapper } from './types.ts';

/** A point in a topology: where its records are handled, and the steps that take them from there. */
export class Flow<Value> {
  readonly plan: Plan;
  readonly stage: Stage;
  /** Its records may be in other partitions than their keys call for. */
  readonly isRekeyed: boolean;
  readonly #steps: Step<Value>[] = [];

  /** The start of a stage. */
  static reading<Value>(
    plan: Plan,
    topic: string,
    read: (next: Step<Value>) => Stage['process'],
    { upstream, isRekeyed = false }: { upstream?: Stage; isRekeyed?: boolean },
  ): Flow<Value> {
    const process = read((value, record, scope) => flow.emit(value, record, scope));
    const flow: Flow<Value> = new Flow(plan, plan.addStage(topic, upstream, process), isRekeyed);
    return flow;
  }

  constructor(plan: Plan, stage: Stage, isRekeyed: boolean) {
    this.plan = plan;
    this.stage = stage;
    this.isRekeyed = isRekeyed;
  }

  readonly emit: Step<Value> = (value, record, scope) => {
    for (const step of this.#steps) step(value, record, scope);
  };

  add(step: Step<Value>): void {
    this.plan.checkOpen();
    this.#steps.push(step);
  }

  /** A point in the same stage, which nothing feeds yet. */
  fork<Next>(isRekeyed = this.isRekeyed): Flow<Next> {
    return new Flow(this.plan, this.stage, isRekeyed);
  }

  through<Next>(makeStep: (next: Step<Next>) => Step<Value>, isRekeyed?: boolean): Flow<Next> {
    const flow = this.fork<Next>(isRekeyed);
    this.add(makeStep(flow.emit));
    return flow;
  }

  keyedBy(operator: string, keyOf: Mapper<Value, string | null>): Flow<Value> {
    const choose = synchronous(operator, keyOf);
    return this.through<Value>(
      (next) => (value, record, scope) => {
        const key = choose(value, record);
        if (key !== null) checkKey(key);
        next(value, { ...record, key }, scope);
      },
      true,
    );
  }

  /** The same records, each in its key's partition. */
  partitioned(name: string): Flow<Value> {
    if (!this.isRekeyed) return this;
    const topic = this.plan.internalTopic(name, 'repartition');
    this.add(writeRepartition(topic));
    return Flow.reading<Value>(this.plan, topic, readRepartition, { upstream: this.stage });
  }
}
