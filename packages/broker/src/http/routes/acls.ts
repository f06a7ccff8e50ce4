import { CLUSTER_RESOURCE, WILDCARD } from '@highwater/protocol';
import { type Acl, AclFilter, AclList, type NewAcl, NewAclsBody } from '@highwater/protocol/http';
import { MAX_GROUP_BODY_BYTES } from '../limits.ts';
import { defineRoute, jsonBody, type Route } from '../route.ts';
import { invalidRequest } from '../wording.ts';

export const ACL_ROUTES: readonly Route[] = [
  defineRoute({
    method: 'GET',
    url: '/v1/acls',
    operationId: 'listAcls',
    summary: 'List the ACLs that fit a filter',
    query: AclFilter,
    response: { 200: AclList },
    handle: ({ query }, { access }) => ({ acls: access.listAcls(query) }),
  }),

  defineRoute({
    method: 'POST',
    url: '/v1/acls',
    operationId: 'createAcls',
    summary: 'Add ACLs, all or none',
    body: jsonBody(NewAclsBody, MAX_GROUP_BODY_BYTES),
    response: { 200: AclList },
    async handle({ body }, { access }) {
      const acls = body.acls.map(withDefaults);
      await access.createAcls(acls);
      return { acls };
    },
  }),

  defineRoute({
    method: 'DELETE',
    url: '/v1/acls',
    operationId: 'deleteAcls',
    summary: 'Delete the ACLs that fit a filter, and list them',
    query: AclFilter,
    response: { 200: AclList },
    async handle({ query }, { access }) {
      if (Object.keys(query).length === 0)
        throw invalidRequest('That would delete every ACL. Give a filter, such as ?principal=User:ada.');
      return { acls: (await access.deleteAcls([query])).flat() };
    },
  }),
];

function withDefaults(acl: NewAcl): Acl {
  const resourceName = acl.resourceType === 'cluster' ? CLUSTER_RESOURCE : '';
  return { host: WILDCARD, resourceName, patternType: 'literal', permission: 'allow', ...acl };
}
