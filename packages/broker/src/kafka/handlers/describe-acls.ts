import { DescribeAcls } from '@highwater/protocol/kafka';
import { filterOf, NOT_ENFORCED, wireAclOf } from '../admin/acls.ts';
import { refusalOf, SUCCESS } from '../admin/outcomes.ts';
import { defineHandler } from '../handler.ts';

type WireAcl = ReturnType<typeof wireAclOf>;

export const describeAcls = defineHandler({
  api: DescribeAcls,
  handle(request, { access }) {
    if (!access.isEnforced) return { ...NOT_ENFORCED, resources: [] };
    try {
      const resources = new Map<string, WireAcl & { acls: WireAcl[] }>();
      for (const acl of access.admin.listAcls(filterOf(request)).map(wireAclOf)) {
        const key = `${acl.resourceType} ${acl.patternType} ${acl.resourceName}`;
        const resource = resources.get(key) ?? { ...acl, acls: [] };
        resource.acls.push(acl);
        resources.set(key, resource);
      }
      return { ...SUCCESS, resources: [...resources.values()] };
    } catch (error) {
      return { ...refusalOf(error), resources: [] };
    }
  },
});
