import {
  type BrokerPolicy,
  type BrokerRecord,
  type Change,
  KEYS,
  type PartitionState,
  type Stamp,
  type StorePosition,
  type TopicRecord,
} from '@highwater/metadata';

/** A record without the fields that a transaction fills in as it writes the record. */
export type Unstamped<Record> = Omit<Record, keyof Stamp | 'controller_epoch'>;

/**
 * Collects the writes of one decision, as Kafka's `ControllerResult` does. The store commits them only if it is still
 * at `position`, so a decision that rests on outdated metadata has no effect.
 */
export class StoreTransaction {
  readonly position: StorePosition;
  /** The stamp of every record that this transaction writes. */
  readonly stamp: Stamp;
  readonly changes: Change[] = [];
  /** Lines to log once the transaction has committed. */
  readonly logLines: { level: 'info' | 'warn'; fields: object; message: string }[] = [];
  readonly #controllerEpoch: number;

  constructor(position: StorePosition, storeGeneration: number, controllerEpoch: number) {
    this.position = position;
    this.stamp = { generation: storeGeneration, version: position.revision + 1 };
    this.#controllerEpoch = controllerEpoch;
  }

  put(key: string, record: unknown): void {
    this.changes.push([key, JSON.stringify(record)]);
  }

  remove(key: string): void {
    this.changes.push([key, null]);
  }

  putBroker(record: Unstamped<BrokerRecord>): void {
    this.put(KEYS.broker(record.id), { ...record, ...this.stamp });
  }

  putBrokerPolicy(policy: Unstamped<BrokerPolicy>): void {
    this.put(KEYS.brokerPolicy(policy.id), { ...policy, ...this.stamp });
  }

  putTopic(record: Unstamped<TopicRecord>): void {
    this.put(KEYS.topic(record.name), { ...record, ...this.stamp });
  }

  putPartition(topic: string, partition: number, state: Unstamped<PartitionState>): void {
    const epoch = { controller_epoch: this.#controllerEpoch };
    // The epoch is spread twice: first so that it leads the JSON that operators read, and then to replace the old
    // value.
    this.put(KEYS.partition(topic, partition), { ...epoch, ...state, ...epoch, ...this.stamp });
  }

  discard(): void {
    this.changes.length = 0;
    this.logLines.length = 0;
  }

  log(level: 'info' | 'warn', fields: object, message: string): void {
    this.logLines.push({ level, fields, message });
  }
}
