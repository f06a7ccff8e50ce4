import { SCRAM_MECHANISMS } from '@highwater/protocol';
import { DescribeUserScramCredentials, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { SUCCESS, statusOf } from '../admin/outcomes.ts';
import { defineHandler } from '../handler.ts';

const REPEATED = {
  errorCode: KAFKA_ERRORS.DUPLICATE_RESOURCE,
  errorMessage: 'The request names it more than once.',
};
const UNKNOWN = statusOf({ code: 'RESOURCE_NOT_FOUND', message: 'There is no such user.' });

export const describeUserScramCredentials = defineHandler({
  api: DescribeUserScramCredentials,
  handle({ users }, { access }) {
    const known = access.admin.listUsers();
    const byName = new Map(known.map(({ name, credentials }) => [name, credentials]));
    const isRepeated = new Map<string, boolean>();
    for (const { name } of users?.length ? users : known) isRepeated.set(name, isRepeated.has(name));
    const results = Array.from(isRepeated, ([user, repeated]) => {
      const credentials = byName.get(user);
      if (repeated || !credentials) return { user, ...(repeated ? REPEATED : UNKNOWN), credentialInfos: [] };
      const credentialInfos = credentials.map(({ mechanism, iterations }) => ({
        mechanism: SCRAM_MECHANISMS.indexOf(mechanism) + 1,
        iterations,
      }));
      return { user, ...SUCCESS, credentialInfos };
    });
    return { ...SUCCESS, results };
  },
});
