import {
  type BrokerLease,
  type ClusterRecord,
  KEYS,
  PROTOCOL_VERSION,
  type StoreGenerationRecord,
} from '@highwater/metadata';
import type { Random } from '@highwater/runtime';
import type { StoreMirror } from '../store-mirror.ts';
import { StoreTransaction } from '../store-transaction.ts';

/**
 * Starts a transaction with whatever the holder of the controller's lease must write before it may decide anything:
 * the cluster's id and secret, a store generation for this history of the store, and its own controller epoch.
 *
 * The transaction is empty if all of those are in place. The result is undefined while there is no broker to make a
 * cluster for. `needsFreshEpochs` forces a new store generation, for its range of leader epochs.
 */
export function activate(
  mirror: StoreMirror,
  controllerId: string,
  random: Random,
  needsFreshEpochs: boolean,
): StoreTransaction | undefined {
  const { header, position } = mirror;
  const clusterId = chooseClusterId(mirror, random);
  if (clusterId === undefined) return undefined;
  const txn = new StoreTransaction(
    position,
    header.generation?.number ?? 0,
    header.controllerEpoch?.epoch ?? 0,
  );

  const isOtherCluster = clusterId !== header.cluster?.id;
  if (isOtherCluster) {
    txn.put(KEYS.cluster, {
      format_version: PROTOCOL_VERSION,
      id: clusterId,
    } satisfies ClusterRecord);
    for (const key of mirror.image.records.keys()) txn.remove(key);
  }
  if (header.secret === undefined) txn.put(KEYS.secret, random.id() + random.id());

  const leases = [...mirror.brokerLeases.values()].filter((lease) => lease.cluster_id === clusterId);
  if (isOtherCluster || !isContinuous(mirror, leases) || needsFreshEpochs) {
    const needsEarlierImage = isOtherCluster
      ? leases.some((lease) => lease.has_data)
      : header.generation?.needs_witness;
    const promised = leases.map(({ promise }) => promise?.number ?? -1);
    const highest = Math.max(header.generation?.number ?? -1, ...promised);
    // A broker that has logs and has lost its journal remembers no promise. Its cluster is not new, so 0 is ruled
    // out.
    const number = Math.max(highest + 1, needsEarlierImage ? 1 : 0);
    const storeGeneration: StoreGenerationRecord = {
      number,
      id: random.id(),
      instance: position.instance,
      settled: number === 0,
      needs_witness: needsEarlierImage || undefined,
    };
    txn.put(KEYS.generation, storeGeneration);
    if (number > 0) {
      txn.log(
        'warn',
        { generation: number },
        "the metadata store may have lost changes; checking it against the brokers' copies",
      );
    }
  }

  if (header.controllerEpoch?.controller !== controllerId) {
    const epoch = (header.controllerEpoch?.epoch ?? 0) + 1;
    txn.put(KEYS.controllerEpoch, { epoch, controller: controllerId });
    txn.log('info', { controllerId, epoch }, 'controller is active');
  }
  return txn;
}

/** Whether the store still holds the whole history that its store generation and the brokers' leases tell of. */
function isContinuous({ header, position, wentBack }: StoreMirror, leases: readonly BrokerLease[]): boolean {
  const storeGeneration = header.generation;
  if (!storeGeneration || wentBack || storeGeneration.instance !== position.instance) return false;
  return leases.every(({ promise, revision }) => {
    if (promise === null || promise.number < storeGeneration.number) return true;
    return promise.id === storeGeneration.id && revision <= position.revision;
  });
}

/** Keeps the store's cluster id, unless no user data is behind it and a broker holds data under another id. */
function chooseClusterId(mirror: StoreMirror, random: Random): string | undefined {
  const { header, image, brokerLeases, hadUserData } = mirror;
  const current = header.cluster?.id;
  const leases = [...brokerLeases.values()];
  const withData = leases.filter((lease) => lease.has_data).map((lease) => lease.cluster_id);
  if (current !== undefined && (image.hasUserData || withData.includes(current))) return current;
  const known = withData[0] ?? current ?? leases.find((lease) => lease.cluster_id !== null)?.cluster_id;
  // If the store had user data, it was wiped, and brokers with empty disks are merely the first to register again.
  // They must not start a new cluster.
  return known ?? (leases.length > 0 && !hadUserData ? random.id() : undefined);
}
