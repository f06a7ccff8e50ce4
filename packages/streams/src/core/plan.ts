import type { PartitionOffset, Serializer } from '@highwater/client';
import { checkTopicName, type EncodedRecord, type WireRecord } from '@highwater/client/internal';
import { wrongTopology } from './errors.ts';
import type { Parsed } from './packing.ts';
import type { Placement } from './placement.ts';
import type { LateRecord, RecordInfo, Windows } from './types.ts';

/** One partition of a changelog or a table, as far as it is committed. */
export interface CommittedState {
  /** A key given as text is the same as its UTF-8 bytes. */
  get(key: string | Uint8Array): string | undefined;
  /** In order, from `from` up to and not including `to`. */
  keys(from: string, to: string): Iterable<string>;
}

export interface Store {
  get(key: string): string | undefined;
  set(key: string, value: string): void;
}

/** What the operators can reach while they handle one record. */
export interface Scope {
  /** The record of the application's input that this one stems from. */
  origin: PartitionOffset;
  readonly nowMs: number;
  /** When the origin was written, as far as that is known. An event time after it is in the future. */
  writtenMs: number;
  /** The number of the record's partition, and of the partitions that hold its state. */
  partition: number;
  /** A changelog's partition, with the changes of this batch. */
  state(topic: string, partition?: number): Store;
  committed(topic: string, partition: number): CommittedState;
  placementOf(topic: string): Placement;
  send(topic: string, record: EncodedRecord, headerCount: number): void;
  reportLate(record: LateRecord): void;
}

/** What a record was read from. It goes along until user code replaces the value or the key. */
export interface Original {
  /** The value's JSON text. User code may have changed the value in place since. */
  readonly json?: string | undefined;
  /** Present if the key has been through a `keyDeserializer`, or is not UTF-8. */
  readonly keyBytes?: Buffer | undefined;
  /** The key has no text, and reading `record.key` throws. */
  readonly isKeyBinary?: boolean | undefined;
}

export type Step<Value> = (value: Value, record: RecordInfo, scope: Scope, original: Original) => void;

export interface Aggregation {
  readonly name: string;
  readonly changelog: string;
  /** What gives the stored values their meaning. It cannot change once there are any. */
  readonly definition: string;
  readonly isRepartitioned: boolean;
  readonly windows?: Required<Windows> | undefined;
}

export interface TableSource<Value = unknown> {
  readonly topic: string;
  readonly serializeKey: Serializer<string> | undefined;
  readonly read: (wire: { value: string; valueFormat: string | undefined }) => Parsed<Value>;
}

/** The operators that one topic drives. Each of its partitions is a task, with state of its own. */
export interface Stage {
  readonly topic: string;
  /** The stage that writes the topic, if it is a repartition topic. */
  readonly upstream: Stage | undefined;
  readonly aggregations: Aggregation[];
  readonly tables: Set<string>;
  /** The tables whose keys are other bytes than those that placed the stage's records. */
  readonly unalignedTables: Set<string>;
  readonly outputs: Set<string>;
  process(record: WireRecord, scope: Scope): void;
}

/** All that a topology says, in the form that is run. */
export class Plan {
  readonly applicationId: string;
  /** By topic, each after its upstream. */
  readonly stages = new Map<string, Stage>();
  readonly #names = new Set<string>();
  #isSealed = false;

  constructor(applicationId: string) {
    checkName('application id', applicationId, /^[\w.-]+$/, 'letters, digits, ".", "_" and "-"');
    checkTopicName(applicationId);
    this.applicationId = applicationId;
  }

  checkOpen(): void {
    if (this.#isSealed) throw wrongTopology('The topology cannot change once it is given to Streams.');
  }

  addStage(topic: string, upstream: Stage | undefined, process: Stage['process']): Stage {
    this.checkOpen();
    if (this.stages.has(topic))
      throw wrongTopology(
        `Topic "${topic}" is read twice. Keep its stream in a variable, and use that again.`,
      );
    const stage = {
      topic,
      upstream,
      process,
      aggregations: [],
      tables: new Set<string>(),
      unalignedTables: new Set<string>(),
      outputs: new Set<string>(),
    };
    this.stages.set(topic, stage);
    return stage;
  }

  /** A name has no dots, so no two applications come to the same topic. */
  internalTopic(name: string, kind: 'changelog' | 'repartition'): string {
    checkName('name', name, /^[\w-]+$/, 'letters, digits, "_" and "-"');
    const topic = `${this.applicationId}.${name}.${kind}`;
    checkTopicName(topic);
    if (this.#names.has(topic))
      throw wrongTopology(`The name "${name}" is used twice. Give each aggregation and join its own.`);
    this.#names.add(topic);
    return topic;
  }

  seal(): void {
    const stages = [...this.stages.values()];
    if (stages.length === 0)
      throw wrongTopology('The topology reads no topic. Begin with topology.stream(topic).');
    for (const stage of stages) {
      if (stage.outputs.size === 0 && !stages.some(({ upstream }) => upstream === stage))
        throw wrongTopology(`The records of "${stage.topic}" lead nowhere. End their stream with to(topic).`);
      const taken = [...stage.outputs].find((topic) => this.#names.has(topic));
      if (taken) throw wrongTopology(`Topic "${taken}" is internal, so to() cannot write to it.`);
    }
    this.#isSealed = true;
  }
}

/** The topics whose matching partitions a task holds locally. */
export function stateTopicsOf({ aggregations, tables }: Stage): string[] {
  return [...aggregations.map(({ changelog }) => changelog), ...tables];
}

function checkName(what: string, name: unknown, pattern: RegExp, allowed: string): void {
  if (typeof name === 'string' && pattern.test(name)) return;
  throw wrongTopology(`The ${what} is ${JSON.stringify(name) ?? typeof name}. Use ${allowed}.`);
}
