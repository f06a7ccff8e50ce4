import { type ClusterRecord, KEYS, PROTOCOL_VERSION, type StoreGenerationRecord } from '@highwater/metadata';
import type { Random } from '@highwater/runtime';
import { isContinuous, nextGenerationNumber } from './decisions/generation.ts';
import { Draft } from './draft.ts';
import type { StoreMirror } from './store-mirror.ts';

/**
 * What the lease holder must write before it may decide anything: the cluster's identity, a generation
 * for this history of the store, and its own epoch. Empty when all three are in place, and undefined
 * while there is no broker to make a cluster for.
 */
export function establish(
  mirror: StoreMirror,
  controllerId: string,
  random: Random,
  needsFreshEpochs: boolean,
): Draft | undefined {
  const { header, position } = mirror;
  const clusterId = chooseClusterId(mirror, random);
  if (clusterId === undefined) return undefined;
  const draft = new Draft(position, header.generation?.number ?? 0, header.controllerEpoch?.epoch ?? 0);

  const isOtherCluster = clusterId !== header.cluster?.id;
  if (isOtherCluster) {
    draft.put(KEYS.cluster, {
      format_version: PROTOCOL_VERSION,
      id: clusterId,
    } satisfies ClusterRecord);
    for (const key of mirror.image.records.keys()) draft.remove(key);
  }
  if (header.secret === undefined) draft.put(KEYS.secret, random.id() + random.id());

  const leases = [...mirror.brokerLeases.values()].filter((lease) => lease.cluster_id === clusterId);
  const continues =
    header.generation && !mirror.wentBack && isContinuous(header.generation, position, leases);
  if (isOtherCluster || !continues || needsFreshEpochs) {
    const needsWitness = isOtherCluster
      ? leases.some((lease) => lease.has_data)
      : header.generation?.needs_witness;
    // A broker that has logs and has lost its journal remembers no promise, yet this is no new cluster.
    const number = Math.max(nextGenerationNumber(header.generation, leases), needsWitness ? 1 : 0);
    const generation: StoreGenerationRecord = {
      number,
      id: random.id(),
      instance: position.instance,
      settled: number === 0,
      needs_witness: needsWitness || undefined,
    };
    draft.put(KEYS.generation, generation);
    if (number > 0) {
      draft.note(
        'warn',
        { generation: number },
        "the metadata store may have lost changes; checking it against the brokers' copies",
      );
    }
  }

  if (header.controllerEpoch?.controller !== controllerId) {
    const epoch = (header.controllerEpoch?.epoch ?? 0) + 1;
    draft.put(KEYS.controllerEpoch, { epoch, controller: controllerId });
    draft.note('info', { controllerId, epoch }, 'controller is active');
  }
  return draft;
}

/** An id with no user data behind it yields to one that a broker holds data for. */
function chooseClusterId(mirror: StoreMirror, random: Random): string | undefined {
  const { header, image, brokerLeases, hadUserData } = mirror;
  const current = header.cluster?.id;
  const leases = [...brokerLeases.values()];
  const withData = leases.filter((lease) => lease.has_data).map((lease) => lease.cluster_id);
  if (current !== undefined && (image.hasUserData || withData.includes(current))) return current;
  const known = withData[0] ?? current ?? leases.find((lease) => lease.cluster_id !== null)?.cluster_id;
  // The store was wiped, and blank brokers are merely the first to register again.
  return known ?? (leases.length > 0 && !hadUserData ? random.id() : undefined);
}
