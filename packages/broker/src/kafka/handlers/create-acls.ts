import { CreateAcls } from '@highwater/protocol/kafka';
import { checkAcl } from '../../access/checks.ts';
import { aclOf, NOT_ENFORCED } from '../admin/acls.ts';
import { changeTogether } from '../admin/outcomes.ts';
import { defineHandler } from '../handler.ts';

export const createAcls = defineHandler({
  api: CreateAcls,
  async handle({ creations }, { access }) {
    if (!access.isEnforced) return { results: creations.map(() => NOT_ENFORCED) };
    const answers = await changeTogether(
      creations,
      (creation) => {
        const acl = aclOf(creation);
        checkAcl(acl);
        return acl;
      },
      (acls) => access.admin.createAcls(acls).then(() => []),
    );
    return { results: answers.map(([status]) => status) };
  },
});
