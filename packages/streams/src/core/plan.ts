import type { PartitionOffset, Serializer } from '@highwater/client';
import {
  checkTopicName,
  type EncodedRecord,
  invalidConfig,
  type WireRecord,
} from '@highwater/client/internal';
import type { OriginalJson } from './original-json.ts';
import type { Parsed } from './packing.ts';
import type { Placement } from './placement.ts';
import type { Fallback } from './refusals.ts';
import type { Timer, TimeSource } from './timer.ts';
import type { LateRecord, RecordInfo, Windows } from './types.ts';

export interface ReadableState {
  get(key: string): string | undefined;
  /** Lists the keys in order, from `from` up to and not including `to`. */
  keys(from: string, to: string): Iterable<string>;
}

/** One partition of a changelog or a table, as far as it is committed. */
export interface CommittedState extends ReadableState {
  /** A key given as text is the same as its UTF-8 bytes. */
  get(key: string | Uint8Array): string | undefined;
}

/** One partition of an operator's state, with the uncommitted changes of the current batch. */
export interface StateStore extends ReadableState {
  set(key: string, value: string): void;
  delete(key: string): void;
}

/** What the operators can reach while they process one record, like Kafka Streams' `ProcessorContext`. */
export interface Scope {
  /** The input record from which the current record was derived. */
  origin: PartitionOffset;
  readonly nowMs: number;
  /** When the origin was written, as far as that is known. An event time after it is in the future. */
  writtenMs: number;
  /** The number of the record's partition, and of the partitions that hold its state. */
  partition: number;
  /** The application's id, if tracing is on. */
  readonly tracedAs: string | undefined;
  /** The state store of a changelog partition, by default the record's own partition. */
  state(topic: string, partition?: number): StateStore;
  committed(topic: string, partition: number): CommittedState;
  placementOf(topic: string): Placement;
  /** Adds a record for a sink or a repartition topic to the batch. */
  send(topic: string, record: EncodedRecord, headerCount: number, fallback?: Fallback): void;
  reportLate(record: LateRecord): void;
  /** Notes that the named join gives no result for a record. */
  countDropped(join: string): void;
  /**
   * Says whether the record has made so much that it must stop here. If so, what it has made is committed, and the next
   * batch gets the record again. The operator must then store how far it has come.
   */
  pauseIfLarge(): boolean;
  /** Tells the application's other tasks the event time of the origin, which must be an input record. */
  shareEventTime(eventMs: number): void;
}

/**
 * The bytes and text that a record was read from, which let a sink write an unchanged key or value byte for byte. Each
 * part is dropped when user code replaces that key or value.
 */
export interface Original {
  /** The value's JSON text. User code may have changed the value in place since. */
  readonly json?: OriginalJson | undefined;
  /** The key's bytes, if the key has been through a `keyDeserializer` or is not UTF-8. */
  readonly keyBytes?: Buffer | undefined;
  /** The key has no text, and reading `record.key` throws. */
  readonly isKeyBinary?: boolean | undefined;
}

/** Processes one record, and passes any results to the steps that follow. */
export type Step<Value> = (value: Value, record: RecordInfo, scope: Scope, original: Original) => void;

/** An operator with a state store: an aggregation, or a join of two streams. */
export interface Operator {
  readonly name: string;
  readonly changelog: string;
  /** The kind, windows and input topic, which give the stored state its meaning and so can never change. */
  readonly definition: string;
  readonly isRepartitioned: boolean;
  /** Present if the operator's windows close by the event times that its own task has seen. */
  readonly windows?: Required<Windows> | undefined;
  /** Present if they close by the times of its sources instead. */
  readonly timer?: Timer | undefined;
}

export interface Aggregation extends Operator {
  readonly isWindowed?: boolean;
  /** Gives a key's total or its open windows, or undefined if the partition has none. */
  read(state: ReadableState, key: string): unknown;
}

/** The latest value of each key of a compacted topic, or the total of each key of an aggregation. */
export interface Table<Value = unknown> {
  readonly topic: string;
  readonly serializeKey: Serializer<string> | undefined;
  readonly read: (wire: { value: string; valueFormat: string | undefined }) => Parsed<Value>;
  /** @internal Present if `topic` is the changelog of an aggregation, which is kept in this sub-topology. */
  readonly totals?: { readonly aggregation: Aggregation; readonly subTopology: SubTopology };
}

/**
 * The operators that one topic feeds. As in Kafka Streams, each partition of that topic is a task with its own state.
 */
export interface SubTopology {
  readonly topic: string;
  /** The sub-topologies that write `topic`, if that is a repartition topic. */
  readonly upstreams: readonly SubTopology[];
  readonly operators: Operator[];
  /** The topics of the tables that this sub-topology joins. */
  readonly tables: Set<string>;
  /** The joined tables whose keys have other bytes than the records' keys, so that a row may be in any partition. */
  readonly unalignedTables: Set<string>;
  /** The aggregations of other sub-topologies that this one joins as tables. */
  readonly joinedTotals: Set<Aggregation>;
  readonly outputs: Set<string>;
  process(record: WireRecord, scope: Scope): void;
}

/** A topology in the form that is run: its sub-topologies, and the names of its internal topics. */
export class Plan {
  readonly applicationId: string;
  /** The sub-topologies by input topic. Each one comes after its upstreams. */
  readonly subTopologies = new Map<string, SubTopology>();
  /** The names under which `stats` counts dropped records. */
  readonly joinNames = new Set<string>();
  /** The topic through which the tasks share their times, if any operator has a timer. */
  timeTopic: string | undefined;
  /** The timers of the operators that are time sources. */
  readonly timersBySource = new Map<TimeSource, Timer>();
  readonly #names = new Set<string>();
  #isSealed = false;

  constructor(applicationId: string) {
    checkName('application id', applicationId, /^[\w.-]+$/, 'letters, digits, ".", "_" and "-"');
    checkTopicName(applicationId);
    this.applicationId = applicationId;
  }

  subTopologyOf(topic: string): SubTopology {
    return this.subTopologies.get(topic) as SubTopology;
  }

  checkOpen(): void {
    if (this.#isSealed) throw invalidConfig('The topology cannot change once it is given to Streams.');
  }

  addSubTopology(
    topic: string,
    upstreams: readonly SubTopology[],
    process: SubTopology['process'],
  ): SubTopology {
    this.checkOpen();
    if (this.subTopologies.has(topic))
      throw invalidConfig(
        `Topic "${topic}" is read twice. Keep its stream in a variable, and use that again.`,
      );
    const subTopology = {
      topic,
      upstreams: [...new Set(upstreams)],
      process,
      operators: [],
      joinedTotals: new Set<Aggregation>(),
      tables: new Set<string>(),
      unalignedTables: new Set<string>(),
      outputs: new Set<string>(),
    };
    this.subTopologies.set(topic, subTopology);
    return subTopology;
  }

  addOperator(subTopology: SubTopology, operator: Operator): void {
    subTopology.operators.push(operator);
    if (!operator.timer) return;
    this.timeTopic ??= this.internalTopic('stream', 'time');
    for (const source of operator.timer.inputs.flat()) source.isShared = true;
    if (operator.timer.results) this.timersBySource.set(operator.timer.results.source, operator.timer);
  }

  /** Reserves an internal topic's name. `name` may have no dots, so two applications never get the same topic. */
  internalTopic(name: string, kind: 'changelog' | 'repartition' | 'time'): string {
    this.checkOpen();
    checkName('name', name, /^[\w-]+$/, 'letters, digits, "_" and "-"');
    const topic = `${this.applicationId}.${name}.${kind}`;
    checkTopicName(topic);
    if (this.#names.has(topic))
      throw invalidConfig(`The name "${name}" is used twice. Give each aggregation and join its own.`);
    this.#names.add(topic);
    return topic;
  }

  /** Checks that the topology is complete, and forbids further changes. */
  seal(): void {
    const subTopologies = [...this.subTopologies.values()];
    if (subTopologies.length === 0)
      throw invalidConfig('The topology reads no topic. Begin with topology.stream(topic).');
    for (const subTopology of subTopologies) {
      // An aggregation needs no output, since its totals can be joined or asked for.
      const hasTotals = subTopology.operators.some((operator) => 'read' in operator);
      const isUpstream = subTopologies.some(({ upstreams }) => upstreams.includes(subTopology));
      if (subTopology.outputs.size === 0 && !hasTotals && !isUpstream)
        throw invalidConfig(
          `The records of "${subTopology.topic}" lead nowhere. End their stream with to(topic).`,
        );
      const taken = [...subTopology.outputs].find((topic) => this.#names.has(topic));
      if (taken) throw invalidConfig(`Topic "${taken}" is internal, so to() cannot write to it.`);
    }
    this.#isSealed = true;
  }
}

/** The changelogs and tables of a sub-topology. Its task number n keeps partition n of each on the local disk. */
export function stateTopicsOf({ operators, joinedTotals, tables }: SubTopology): string[] {
  return [...[...operators, ...joinedTotals].map(({ changelog }) => changelog), ...tables];
}

export function timersOf({ operators }: SubTopology): Timer[] {
  return operators.flatMap(({ timer }) => timer ?? []);
}

function checkName(what: string, name: unknown, pattern: RegExp, allowed: string): void {
  if (typeof name === 'string' && pattern.test(name)) return;
  throw invalidConfig(`The ${what} is ${JSON.stringify(name) ?? typeof name}. Use ${allowed}.`);
}
