import { DeleteAcls } from '@highwater/protocol/kafka';
import { filterOf, NOT_ENFORCED, wireAclOf } from '../admin/acls.ts';
import { changeTogether, SUCCESS } from '../admin/outcomes.ts';
import { defineHandler } from '../handler.ts';

export const deleteAcls = defineHandler({
  api: DeleteAcls,
  async handle({ filters }, { access }) {
    if (!access.isEnforced)
      return { filterResults: filters.map(() => ({ ...NOT_ENFORCED, matchingAcls: [] })) };
    const answers = await changeTogether(filters, filterOf, (checked) => access.admin.deleteAcls(checked));
    return {
      filterResults: answers.map(([status, deleted = []]) => ({
        ...status,
        matchingAcls: deleted.map((acl) => ({ ...SUCCESS, ...wireAclOf(acl) })),
      })),
    };
  },
});
