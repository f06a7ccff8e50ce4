import {
  anyText,
  integer,
  itemsOf,
  listOf,
  MAX_INT32,
  oneOf,
  optional,
  plainText,
  type ValueType,
} from '../value-types.ts';

/** As in Kafka, semicolons separate principals, since a principal may contain commas. */
const principals: ValueType<readonly string[]> = {
  kind: 'list',
  allowed: 'User:name, or several with semicolons between',
  parse(text) {
    const items = itemsOf(text, ';');
    return items.every((item) => /^User:(?!\*$)(?!.*,\s*User:)./.test(item)) ? items : undefined;
  },
};

/** The broker's settings for who may log in, and who needs no ACL. */
export const ACCESS_SETTINGS = {
  'admin.username': {
    type: plainText,
    default: 'admin',
    description: 'The name of the user that `admin.password` makes.',
  },
  'admin.password': {
    type: optional(anyText),
    default: '',
    description: 'Makes a super user that is not kept in the metadata, with which to make the first users.',
  },
  'super.users': {
    type: principals,
    default: '',
    description: 'The users that may do anything, whatever the ACLs say.',
  },
  'sasl.enabled.mechanisms': {
    type: listOf(oneOf('SCRAM-SHA-512', 'SCRAM-SHA-256', 'PLAIN'), 1),
    default: 'SCRAM-SHA-512,SCRAM-SHA-256,PLAIN',
    description: 'How Kafka clients may log in.',
  },
  'max.failed.logins.per.minute': {
    type: integer(1, MAX_INT32),
    default: '20',
    description:
      'How often one address may fail to log in as one user. It may fail ten times as often in all.',
  },
} as const;
