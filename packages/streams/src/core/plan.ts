import type { PartitionOffset, Serializer } from '@highwater/client';
import {
  checkTopicName,
  type EncodedRecord,
  invalidConfig,
  type WireRecord,
} from '@highwater/client/internal';
import type { Parsed } from './packing.ts';
import type { Placement } from './placement.ts';
import type { LateRecord, RecordInfo, Windows } from './types.ts';

/** One partition of a changelog or a table, as far as it is committed. */
export interface CommittedState {
  /** A key given as text is the same as its UTF-8 bytes. */
  get(key: string | Uint8Array): string | undefined;
  /** Lists the keys in order, from `from` up to and not including `to`. */
  keys(from: string, to: string): Iterable<string>;
}

/** One partition of an aggregation's state, with the uncommitted changes of the current batch. */
export interface StateStore {
  get(key: string): string | undefined;
  set(key: string, value: string): void;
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
  /** The state store of a changelog partition, by default the record's own partition. */
  state(topic: string, partition?: number): StateStore;
  committed(topic: string, partition: number): CommittedState;
  placementOf(topic: string): Placement;
  /** Adds a record for a sink or a repartition topic to the batch. */
  send(topic: string, record: EncodedRecord, headerCount: number): void;
  reportLate(record: LateRecord): void;
}

/**
 * The bytes and text that a record was read from, which let a sink write an unchanged key or value byte for byte. Each
 * part is dropped when user code replaces that key or value.
 */
export interface Original {
  /** The value's JSON text. User code may have changed the value in place since. */
  readonly json?: string | undefined;
  /** The key's bytes, if the key has been through a `keyDeserializer` or is not UTF-8. */
  readonly keyBytes?: Buffer | undefined;
  /** The key has no text, and reading `record.key` throws. */
  readonly isKeyBinary?: boolean | undefined;
}

/** Processes one record, and passes any results to the steps that follow. */
export type Step<Value> = (value: Value, record: RecordInfo, scope: Scope, original: Original) => void;

export interface Aggregation {
  readonly name: string;
  readonly changelog: string;
  /** The kind, windows and input topic, which give the stored totals their meaning and so can never change. */
  readonly definition: string;
  readonly isRepartitioned: boolean;
  readonly windows?: Required<Windows> | undefined;
}

/** The latest value of each key of a compacted topic. */
export interface Table<Value = unknown> {
  readonly topic: string;
  readonly serializeKey: Serializer<string> | undefined;
  readonly read: (wire: { value: string; valueFormat: string | undefined }) => Parsed<Value>;
}

/**
 * The operators that one topic feeds. As in Kafka Streams, each partition of that topic is a task with its own state.
 */
export interface SubTopology {
  readonly topic: string;
  /** The sub-topology that writes `topic`, if that is a repartition topic. */
  readonly upstream: SubTopology | undefined;
  readonly aggregations: Aggregation[];
  /** The topics of the tables that this sub-topology joins. */
  readonly tables: Set<string>;
  /** The joined tables whose keys have other bytes than the records' keys, so that a row may be in any partition. */
  readonly unalignedTables: Set<string>;
  readonly outputs: Set<string>;
  process(record: WireRecord, scope: Scope): void;
}

/** A topology in the form that is run: its sub-topologies, and the names of its internal topics. */
export class Plan {
  readonly applicationId: string;
  /** The sub-topologies by input topic. Each one comes after its upstream. */
  readonly subTopologies = new Map<string, SubTopology>();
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
    upstream: SubTopology | undefined,
    process: SubTopology['process'],
  ): SubTopology {
    this.checkOpen();
    if (this.subTopologies.has(topic))
      throw invalidConfig(
        `Topic "${topic}" is read twice. Keep its stream in a variable, and use that again.`,
      );
    const subTopology = {
      topic,
      upstream,
      process,
      aggregations: [],
      tables: new Set<string>(),
      unalignedTables: new Set<string>(),
      outputs: new Set<string>(),
    };
    this.subTopologies.set(topic, subTopology);
    return subTopology;
  }

  /** Reserves an internal topic's name. `name` may have no dots, so two applications never get the same topic. */
  internalTopic(name: string, kind: 'changelog' | 'repartition'): string {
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
      if (subTopology.outputs.size === 0 && !subTopologies.some(({ upstream }) => upstream === subTopology))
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
export function stateTopicsOf({ aggregations, tables }: SubTopology): string[] {
  return [...aggregations.map(({ changelog }) => changelog), ...tables];
}

function checkName(what: string, name: unknown, pattern: RegExp, allowed: string): void {
  if (typeof name === 'string' && pattern.test(name)) return;
  throw invalidConfig(`The ${what} is ${JSON.stringify(name) ?? typeof name}. Use ${allowed}.`);
}
