import {
  type Acl,
  CLUSTER_RESOURCE,
  HighwaterError,
  OPERATIONS,
  RESOURCE_TYPES,
  WILDCARD,
} from '@highwater/protocol';
import * as Type from 'typebox';
import { withJsonBody } from '../json/body.ts';
import { schemaReader } from '../json/schema-reader.ts';
import { MAX_GROUP_BODY_BYTES } from '../limits.ts';
import { defineRoute } from '../route.ts';

const FIELDS = {
  principal: Type.String({ description: '`User:` and a name, or `User:*`.' }),
  host: Type.String({ description: "The client's IP address, or `*`." }),
  resourceType: Type.Enum([...RESOURCE_TYPES]),
  resourceName: Type.String({
    description: `A name, a prefix, \`*\`, or \`${CLUSTER_RESOURCE}\` for the cluster.`,
  }),
  patternType: Type.Enum(['literal', 'prefixed']),
  operation: Type.Enum([...OPERATIONS]),
  permission: Type.Enum(['allow', 'deny']),
};

const AclList = Type.Object({ acls: Type.Array(Type.Object(FIELDS)) }, { description: 'The ACLs.' });

const NewAcl = Type.Object(
  {
    ...FIELDS,
    host: Type.Optional(FIELDS.host),
    resourceName: Type.Optional(FIELDS.resourceName),
    patternType: Type.Optional(FIELDS.patternType),
    permission: Type.Optional(FIELDS.permission),
  },
  { description: 'By default it allows, from any host, on a literal name. Only the cluster needs no name.' },
);

const NewAcls = Type.Object({ acls: Type.Array(NewAcl, { minItems: 1 }) });

const Filter = Type.Object({
  ...NewAcl.properties,
  principal: Type.Optional(FIELDS.principal),
  resourceType: Type.Optional(FIELDS.resourceType),
  operation: Type.Optional(FIELDS.operation),
  patternType: Type.Optional(
    Type.Enum(['literal', 'prefixed', 'match'], {
      description: '`match` finds every pattern that covers the name.',
    }),
  ),
});

type AclReply = Type.Static<typeof AclList>;

const readNewAcls = schemaReader(NewAcls);

export const listAcls = defineRoute({
  method: 'GET',
  url: '/v1/acls',
  schema: {
    operationId: 'listAcls',
    summary: 'List the ACLs that fit a filter',
    querystring: Filter,
    response: { 200: AclList },
  },
  handle: ({ query }, { access }): AclReply => ({ acls: access.listAcls(query) }),
});

export const createAcls = defineRoute({
  method: 'POST',
  url: '/v1/acls',
  schema: {
    operationId: 'createAcls',
    summary: 'Add ACLs, all or none',
    body: NewAcls,
    response: { 200: AclList },
  },
  handle: ({ reply }, { access, uploads }): Promise<AclReply> =>
    withJsonBody(reply, uploads, MAX_GROUP_BODY_BYTES, async (json) => {
      const acls = readNewAcls(json).acls.map(withDefaults);
      await access.createAcls(acls);
      return { acls };
    }),
});

export const deleteAcls = defineRoute({
  method: 'DELETE',
  url: '/v1/acls',
  schema: {
    operationId: 'deleteAcls',
    summary: 'Delete the ACLs that fit a filter, and list them',
    querystring: Filter,
    response: { 200: AclList },
  },
  async handle({ query }, { access }): Promise<AclReply> {
    if (Object.keys(query).length === 0)
      throw new HighwaterError(
        'INVALID_REQUEST',
        'That would delete every ACL. Give a filter, such as ?principal=User:ada.',
      );
    return { acls: (await access.deleteAcls([query])).flat() };
  },
});

function withDefaults(acl: Type.Static<typeof NewAcl>): Acl {
  const resourceName = acl.resourceType === 'cluster' ? CLUSTER_RESOURCE : '';
  return { host: WILDCARD, resourceName, patternType: 'literal', permission: 'allow', ...acl };
}
