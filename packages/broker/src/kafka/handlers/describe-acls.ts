import { DescribeAcls } from '@highwater/protocol/kafka';
import { groupBy } from '@highwater/runtime';
import { filterOf, NOT_ENFORCED, wireAclOf } from '../admin/acls.ts';
import { refusalOf, SUCCESS } from '../admin/outcomes.ts';
import { defineHandler } from '../handler.ts';

type WireAcl = ReturnType<typeof wireAclOf>;

export const describeAcls = defineHandler({
  api: DescribeAcls,
  handle(request, { access }) {
    if (!access.isEnforced) return { ...NOT_ENFORCED, resources: [] };
    try {
      const found = access.admin.listAcls(filterOf(request)).map(wireAclOf);
      const byResource = groupBy(
        found,
        (acl) => `${acl.resourceType} ${acl.patternType} ${acl.resourceName}`,
      );
      const resources = Array.from(byResource.values(), (acls) => ({ ...(acls[0] as WireAcl), acls }));
      return { ...SUCCESS, resources };
    } catch (error) {
      return { ...refusalOf(error), resources: [] };
    }
  },
});
