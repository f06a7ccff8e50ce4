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

export type Unstamped<Record> = Omit<Record, keyof Stamp | 'controller_epoch'>;

/** The writes of one transaction. It commits only if the store has not moved since the draft began. */
export class Draft {
  readonly position: StorePosition;
  readonly stamp: Stamp;
  readonly changes: Change[] = [];
  /** To log once it has committed. */
  readonly notices: { level: 'info' | 'warn'; fields: object; message: string }[] = [];
  readonly #controllerEpoch: number;

  constructor(position: StorePosition, generation: number, controllerEpoch: number) {
    this.position = position;
    this.stamp = { generation, version: position.revision + 1 };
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
    // Spread twice: to come first for a reader, and to replace the old value.
    this.put(KEYS.partition(topic, partition), { ...epoch, ...state, ...epoch, ...this.stamp });
  }

  discard(): void {
    this.changes.length = 0;
    this.notices.length = 0;
  }

  note(level: 'info' | 'warn', fields: object, message: string): void {
    this.notices.push({ level, fields, message });
  }
}
