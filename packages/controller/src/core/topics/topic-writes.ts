import {
  type ClusterImage,
  EPOCHS_PER_STORE_GENERATION,
  KEYS,
  keysOfTopic,
  type TopicRecord,
  wantedMinIsr,
} from '@highwater/metadata';
import { HighwaterError } from '@highwater/protocol';
import { needsAnnouncing } from '../recovery/broker-quorum.ts';
import type { StoreTransaction, Unstamped } from '../store-transaction.ts';

const MAX_REPLICAS_PER_BROKER = 50_000;

interface NewPartition {
  readonly partition: number;
  readonly replicas: readonly number[];
  /** One of the replicas, on a running broker. */
  readonly leader: number;
}

/** Writes a partition's first state. The replicas on running brokers form its ISR. */
export function putNewPartition(
  image: ClusterImage,
  topic: Unstamped<TopicRecord>,
  { partition, replicas, leader }: NewPartition,
  txn: StoreTransaction,
): void {
  const minIsr = wantedMinIsr(image, topic.config, replicas);
  txn.putPartition(topic.name, partition, {
    leader,
    leader_epoch: txn.stamp.generation * EPOCHS_PER_STORE_GENERATION,
    isr: replicas.filter((id) => image.isLive(id)),
    eligible: [],
    replicas,
    directories: replicas.map((id) => image.brokers.get(id)?.directory_id ?? ''),
    leader_incarnation: image.brokers.get(leader)?.incarnation ?? null,
    min_isr: minIsr,
    unannounced: needsAnnouncing(replicas.length, minIsr, image.brokers.size) || undefined,
    topic_id: topic.id,
  });
}

/** Removes the topic's records, and leaves the deletion record that lets brokers delete its files. */
export function putDeletion(image: ClusterImage, topic: TopicRecord, txn: StoreTransaction): void {
  for (const key of keysOfTopic(image, topic)) txn.remove(key);
  txn.put(KEYS.deletion(topic.id), { name: topic.name, ...txn.stamp });
}

/** Refuses new replicas that would take the cluster past its limit. */
export function checkRoomFor(image: ClusterImage, newReplicas: number): void {
  const replicas = image.replicaCount + newReplicas;
  if (replicas > MAX_REPLICAS_PER_BROKER * image.brokers.size) {
    throw new HighwaterError(
      'INVALID_PARTITIONS',
      `That would make more than ${MAX_REPLICAS_PER_BROKER} replicas a broker. Delete topics or add brokers.`,
    );
  }
}
