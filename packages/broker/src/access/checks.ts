import { isIP } from 'node:net';
import { type Acl, CLUSTER_RESOURCE, HighwaterError, USER_PREFIX, WILDCARD } from '@highwater/protocol';
import { ANONYMOUS } from './caller.ts';

export const MAX_USER_NAME_BYTES = 255;
const MAX_RESOURCE_NAME_BYTES = 255;
const MAX_PASSWORD_BYTES = 1024;

/** HTTP Basic ends a name at a colon, and a URL cannot carry the names "." and "..". */
function isUserName(name: string): boolean {
  const isPlain = !/[\p{Cc}\p{Cs}:]|^\s|\s$|^\.{0,2}$/u.test(name);
  return isPlain && Buffer.byteLength(name) <= MAX_USER_NAME_BYTES;
}

const NAME_RULE = `from 1 to ${MAX_USER_NAME_BYTES} bytes, with no colon, no control character and no space at either end`;

export function checkUserName(name: string): void {
  if (!isUserName(name))
    throw new HighwaterError('UNACCEPTABLE_CREDENTIAL', `A user's name has ${NAME_RULE}.`);
  if (name === ANONYMOUS || name === WILDCARD)
    throw new HighwaterError(
      'UNACCEPTABLE_CREDENTIAL',
      `In ACLs, ${name} has a meaning of its own. Choose another name.`,
    );
}

export function checkPassword(password: string): void {
  if (
    password !== '' &&
    Buffer.byteLength(password) <= MAX_PASSWORD_BYTES &&
    !/[\p{Cc}\p{Cs}]/u.test(password)
  )
    return;
  throw new HighwaterError(
    'UNACCEPTABLE_CREDENTIAL',
    `A password has from 1 to ${MAX_PASSWORD_BYTES} bytes, and no control character.`,
  );
}

/** Refuses an ACL that could never match. An operator would otherwise rely on a denial that denies nothing. */
export function checkAcl({ principal, host, resourceType, resourceName, patternType }: Acl): void {
  const refuse = (message: string): never => {
    throw new HighwaterError('INVALID_REQUEST', message);
  };
  if (!principal.startsWith(USER_PREFIX) || !isUserName(principal.slice(USER_PREFIX.length)))
    refuse(`A principal is "User:*", or "User:" and a name of ${NAME_RULE}.`);
  if (host !== WILDCARD && (isIP(host) === 0 || host.length > MAX_RESOURCE_NAME_BYTES))
    refuse('The host of an ACL is one IP address, or "*".');
  if (resourceName === '' || Buffer.byteLength(resourceName) > MAX_RESOURCE_NAME_BYTES)
    refuse(`The resource name of an ACL has from 1 to ${MAX_RESOURCE_NAME_BYTES} bytes.`);
  if (resourceType === 'cluster' && resourceName !== CLUSTER_RESOURCE)
    refuse(`The cluster's resource name is "${CLUSTER_RESOURCE}".`);
  const isStarred =
    resourceName.includes(WILDCARD) && (resourceName !== WILDCARD || patternType === 'prefixed');
  if (resourceType === 'topic' && isStarred)
    refuse(
      '"*" stands for all topics only alone and literal. For names that start alike, use the pattern type "prefixed", with no "*".',
    );
}
