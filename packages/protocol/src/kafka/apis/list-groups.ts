import { defineApi } from '../api.ts';
import { array, int16, int32, string, structs } from '../codec/fields.ts';

export const ListGroups = defineApi({
  name: 'ListGroups',
  key: 16,
  minVersion: 0,
  maxVersion: 5,
  flexibleSince: 3,
  request: { statesFilter: array(string).since(4), typesFilter: array(string).since(5) },
  response: {
    throttleTimeMs: int32.since(1),
    errorCode: int16,
    groups: structs({
      groupId: string,
      protocolType: string,
      groupState: string.since(4),
      groupType: string.since(5),
    }),
  },
});
