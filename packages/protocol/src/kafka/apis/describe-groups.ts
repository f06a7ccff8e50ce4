import { defineApi } from '../api.ts';
import { array, bool, bytes, int16, int32, string, structs } from '../codec/fields.ts';

export const DescribeGroups = defineApi({
  name: 'DescribeGroups',
  key: 15,
  minVersion: 0,
  maxVersion: 5,
  flexibleSince: 5,
  request: { groups: array(string), includeAuthorizedOperations: bool.since(3) },
  response: {
    throttleTimeMs: int32.since(1),
    groups: structs({
      errorCode: int16,
      groupId: string,
      groupState: string,
      protocolType: string,
      protocolData: string,
      members: structs({
        memberId: string,
        groupInstanceId: string.since(4).nullable().or(null),
        clientId: string,
        clientHost: string,
        memberMetadata: bytes,
        memberAssignment: bytes,
      }),
      authorizedOperations: int32.since(3).or(-(2 ** 31)),
    }),
  },
});
