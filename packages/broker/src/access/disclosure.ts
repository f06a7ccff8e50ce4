import type {
  ClusterDescription,
  ErrorCode,
  Failure,
  PartitionDescription,
  TopicChangePreview,
  TopicDescription,
} from '@highwater/protocol';
import type { Pages } from '../core/consumer-api.ts';
import type { Caller } from './caller.ts';

// The cause of a fault in the cluster may name a file, an errno, an internal address or the store.
// These functions hide it from callers who may not describe the cluster. Kafka asks the same right for DescribeLogDirs.

const WHERE_TO_LOOK = 'The cause is shown to users who may describe the cluster.';
const IN_DOUBT = 'The request may or may not have taken effect.';

/** What other callers are told, for each code whose message can quote such a cause. */
export const GENERAL_MESSAGES: ReadonlyMap<ErrorCode, string> = new Map(
  Object.entries({
    UNKNOWN_SERVER_ERROR: 'A service failed unexpectedly. Its log has the cause.',
    LEADER_NOT_AVAILABLE: `The partition has no leader. ${WHERE_TO_LOOK}`,
    NOT_LEADER_OR_FOLLOWER: `The partition is changing leaders. ${WHERE_TO_LOOK}`,
    KAFKA_STORAGE_ERROR: `A replica's disk is full or has failed. ${WHERE_TO_LOOK}`,
    NETWORK_EXCEPTION: `Another service could not be reached. ${WHERE_TO_LOOK}`,
    REQUEST_TIMED_OUT: `The cluster did not answer in time. ${WHERE_TO_LOOK}`,
    NOT_CONTROLLER: `No controller confirmed it. ${IN_DOUBT} ${WHERE_TO_LOOK}`,
    COORDINATOR_NOT_AVAILABLE: `No coordinator confirmed it. ${IN_DOUBT} ${WHERE_TO_LOOK}`,
  } satisfies Partial<Record<ErrorCode, string>>) as [ErrorCode, string][],
);

export function maySeeCauses(caller: Caller): boolean {
  return caller.may('describe', 'cluster');
}

export function messageFor(caller: Caller, { code, message }: Failure): string {
  const general = GENERAL_MESSAGES.get(code);
  return general === undefined || maySeeCauses(caller) ? message : general;
}

/** For the result of a read or poll, which lists the partitions that could not be read. */
export function pagesFor<Result extends Pages>(caller: Caller, result: Result): Result {
  if (result.unavailable.length === 0) return result;
  const unavailable = result.unavailable.map((partition) => ({
    ...partition,
    detail: messageFor(caller, { code: partition.code as ErrorCode, message: partition.detail }),
  }));
  return { ...result, unavailable };
}

export function clusterFor(caller: Caller, cluster: ClusterDescription): ClusterDescription {
  if (maySeeCauses(caller)) return cluster;
  const hide = <Part extends { fault?: string } | null>(part: Part): Part =>
    part?.fault === undefined ? part : { ...part, fault: WHERE_TO_LOOK };
  const { controller, coordinator, schemaRegistry, store } = cluster;
  return {
    ...cluster,
    controller: hide(controller),
    coordinator: hide(coordinator),
    store: hide(store),
    ...(schemaRegistry && { schemaRegistry: hide(schemaRegistry) }),
  };
}

export function previewFor(caller: Caller, preview: TopicChangePreview): TopicChangePreview {
  if (maySeeCauses(caller)) return preview;
  const partitions = preview.partitions.map((one) =>
    one.unknown ? { ...one, unknown: WHERE_TO_LOOK } : one,
  );
  return { ...preview, partitions };
}

export function topicFor<Topic extends TopicDescription>(caller: Caller, topic: Topic): Topic {
  return maySeeCauses(caller) ? topic : { ...topic, partitions: topic.partitions.map(withoutCauses) };
}

function withoutCauses(partition: PartitionDescription): PartitionDescription {
  const { replicaStates, offline } = partition;
  return {
    ...partition,
    replicaStates: replicaStates.map((state) => (state.reason ? { ...state, reason: WHERE_TO_LOOK } : state)),
    ...(offline && { offline: { ...offline, reason: WHERE_TO_LOOK } }),
  };
}
