/** The store's keys. docs/internals/metadata-recovery.md says what each holds. */
export const KEYS = {
  cluster: '/cluster/id',
  secret: '/cluster/secret',
  generation: '/cluster/generation',
  controllerEpoch: '/controller_epoch',
  broker: (id: number): string => `/brokers/registered/${id}`,
  directory: (id: string): string => `/brokers/directories/${id}`,
  topic: (name: string): string => `/brokers/topics/${name}`,
  partition: (topic: string, partition: number): string =>
    `/brokers/topics/${topic}/partitions/${partition}/state`,
  deletion: (topicId: string): string => `/admin/deleted_topics/${topicId}`,
  brokerPolicy: (id: number): string => `/admin/brokers/${id}`,
  user: (name: string): string => `/security/users/${encodeURIComponent(name)}`,
  queue: (name: string): string => `/queues/by_name/${encodeURIComponent(name)}`,
} as const;

/** The names of the leases, which do the job of ZooKeeper's ephemeral nodes. */
export const LEASES = {
  controller: '/controller',
  coordinator: '/coordinator',
  brokerPrefix: '/brokers/ids/',
  broker: (id: number): string => `/brokers/ids/${id}`,
} as const;

/** The parsed key of a stamped record. Every broker keeps a copy of all such records on its own disk. */
export type StampedKey =
  | { readonly kind: 'broker'; readonly id: number }
  | { readonly kind: 'broker-policy'; readonly id: number }
  | { readonly kind: 'directory'; readonly id: string }
  | { readonly kind: 'topic'; readonly topic: string }
  | { readonly kind: 'partition'; readonly topic: string; readonly partition: number }
  | { readonly kind: 'deletion'; readonly topicId: string }
  | { readonly kind: 'user'; readonly name: string }
  | { readonly kind: 'queue'; readonly name: string };

export function parseStampedKey(key: string): StampedKey | undefined {
  const [, root, folder, name, , partition] = key.split('/');
  if (name === undefined) return undefined;
  if (root === 'admin' && folder === 'deleted_topics') return { kind: 'deletion', topicId: name };
  if (root === 'admin' && folder === 'brokers') return { kind: 'broker-policy', id: Number(name) };
  if (root === 'security' && folder === 'users') return { kind: 'user', name: decodeURIComponent(name) };
  if (root === 'queues' && folder === 'by_name') return { kind: 'queue', name: decodeURIComponent(name) };
  if (root !== 'brokers') return undefined;
  if (folder === 'registered') return { kind: 'broker', id: Number(name) };
  if (folder === 'directories') return { kind: 'directory', id: name };
  if (folder !== 'topics') return undefined;
  if (partition === undefined) return { kind: 'topic', topic: name };
  return { kind: 'partition', topic: name, partition: Number(partition) };
}
