// Users and ACLs.

import * as Type from 'typebox';
import { CLUSTER_RESOURCE, OPERATIONS, RESOURCE_TYPES, SCRAM_MECHANISMS } from '../access.ts';
import { boolean, closed, integer, optional, string } from './fields.ts';

export const CallerDescription = Type.Object(
  {
    principal: string('`User:ANONYMOUS` on a listener with no login.'),
    loggedIn: boolean(),
    enforcesAcls: boolean('False on a broker that has no listener with a login.'),
  },
  { description: 'The caller.' },
);
export type CallerDescription = Type.Static<typeof CallerDescription>;

export const UserDescription = Type.Object({
  name: string(),
  credentials: Type.Array(Type.Object({ mechanism: Type.Enum(SCRAM_MECHANISMS), iterations: integer() })),
});
export type UserDescription = Type.Static<typeof UserDescription>;

export const UserList = Type.Object(
  { users: Type.Array(UserDescription) },
  { description: 'The users, except the one that admin.password makes.' },
);

export const PasswordBody = closed({ password: string() });

/** The metadata store holds ACLs in this shape too, so these fields cannot be renamed. */
export const Acl = Type.Object({
  principal: string('`User:` and a name, or `User:*`.'),
  host: string("The client's IP address, or `*`."),
  resourceType: Type.Enum(RESOURCE_TYPES),
  resourceName: string(`A name, a prefix, \`*\`, or \`${CLUSTER_RESOURCE}\` for the cluster.`),
  patternType: Type.Enum(['literal', 'prefixed']),
  operation: Type.Enum(OPERATIONS),
  permission: Type.Enum(['allow', 'deny']),
});
export type Acl = Type.Static<typeof Acl>;

export const AclList = Type.Object({ acls: Type.Array(Acl) }, { description: 'The ACLs.' });

const OptionalAcl = Type.Partial(Acl).properties;
const { principal, resourceType, operation } = Acl.properties;

export const NewAcl = closed(
  { ...OptionalAcl, principal, resourceType, operation },
  'By default an ACL allows, from any host, on a literal name. Only the cluster needs no name.',
);
export type NewAcl = Type.Static<typeof NewAcl>;

export const NewAclsBody = closed({ acls: Type.Array(NewAcl, { minItems: 1 }) });

const PatternFilter = Type.Enum(['literal', 'prefixed', 'match'], {
  description: '`match` finds every pattern that covers the name.',
});

export const AclFilter = closed(
  { ...OptionalAcl, patternType: optional(PatternFilter) },
  'A field that is left out matches anything.',
);
export type AclFilter = Type.Static<typeof AclFilter>;
