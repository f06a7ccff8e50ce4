import { array, int8, int16, int32, int64, string, struct, structs, uuid } from '../codec/fields.ts';

// Groups of fields that several APIs have in common.

export const ACL = {
  resourceType: int8,
  resourceName: string,
  patternType: int8,
  principal: string,
  host: string,
  operation: int8,
  permissionType: int8,
};

export const ACL_FILTER = {
  ...ACL,
  resourceName: string.nullable(),
  principal: string.nullable(),
  host: string.nullable(),
};

/** A partition's new leader, which Produce and Fetch name when they refuse a request to the old one (KIP-951). */
export const CURRENT_LEADER = struct({ leaderId: int32.or(-1), leaderEpoch: int32.or(-1) });

/** The addresses of those new leaders. */
export const NODE_ENDPOINTS = structs({
  nodeId: int32,
  host: string,
  port: int32,
  rack: string.nullable().or(null),
});

/** The outcome of a request or of one of its items, in the share group APIs. */
export const STATUS = { errorCode: int16.or(0), errorMessage: string.nullable().or(null) };

/** The partitions that ShareFetch and ShareAcknowledge name, with what became of their acquired records. */
export const ACKNOWLEDGED_TOPICS = structs({
  topicId: uuid,
  partitions: structs({
    partitionIndex: int32,
    acknowledgementBatches: structs({ firstOffset: int64, lastOffset: int64, acknowledgeTypes: array(int8) }),
  }),
});

/** The new leader in a reply of those two APIs. Kafka leaves both numbers at 0 when there is none. */
export const SHARE_LEADER = struct({ leaderId: int32, leaderEpoch: int32 });

/** An error code for each partition of each topic in a request. */
export const PARTITION_ERRORS = structs({
  name: string,
  partitions: structs({ partitionIndex: int32, errorCode: int16 }),
});

/** The response of AlterConfigs and of IncrementalAlterConfigs. */
export const ALTER_CONFIGS_RESPONSE = {
  throttleTimeMs: int32.or(0),
  responses: structs({
    errorCode: int16,
    errorMessage: string.nullable(),
    resourceType: int8,
    resourceName: string,
  }),
};
