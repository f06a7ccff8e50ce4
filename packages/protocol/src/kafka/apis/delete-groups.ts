import { defineApi } from '../api.ts';
import { array, int16, int32, string, structs } from '../codec/fields.ts';

export const DeleteGroups = defineApi({
  name: 'DeleteGroups',
  key: 42,
  minVersion: 0,
  maxVersion: 2,
  flexibleSince: 2,
  request: { groupsNames: array(string) },
  response: {
    throttleTimeMs: int32.or(0),
    results: structs({ groupId: string, errorCode: int16 }),
  },
});
