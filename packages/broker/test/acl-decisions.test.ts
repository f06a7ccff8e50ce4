import { toStoredAcl } from '@highwater/metadata';
import { OPERATIONS } from '@highwater/protocol';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Caller } from '../src/access/caller.ts';
import { FailedLogins } from '../src/access/failed-logins.ts';

const NAMES = ['a', 'ab', 'abc', 'b'];
const HOSTS = { '10.0.0.1': '10.0.0.1', '0:0:0:0:0:0:0:1': '::1', '::ffff:10.0.0.1': '10.0.0.1' };

const anAcl = fc.record({
  principal: fc.constantFrom('User:ada', 'User:bob', 'User:*'),
  host: fc.constantFrom('*', '*', ...Object.keys(HOSTS)),
  resourceType: fc.constantFrom('topic', 'group'),
  resourceName: fc.constantFrom('*', ...NAMES),
  patternType: fc.constantFrom('literal', 'prefixed'),
  operation: fc.constantFrom(...OPERATIONS),
  permission: fc.constantFrom('allow', 'allow', 'deny'),
});

/** Kafka's rules, one ACL at a time. */
function isAllowed(acls, host, operation, name) {
  const applying = acls.filter(
    (acl) =>
      acl.principal !== 'User:bob' &&
      acl.resourceType === 'topic' &&
      (acl.host === '*' || HOSTS[acl.host] === host) &&
      (acl.patternType === 'prefixed'
        ? name.startsWith(acl.resourceName)
        : [name, '*'].includes(acl.resourceName)),
  );
  const implying = { describe: ['read', 'write', 'delete', 'alter'], describeConfigs: ['alterConfigs'] };
  const has = (permission, operations) =>
    applying.some((acl) => acl.permission === permission && ['all', ...operations].includes(acl.operation));
  return !has('deny', [operation]) && has('allow', [operation, ...(implying[operation] ?? [])]);
}

test('a decision is that of trying every ACL one by one', () => {
  const property = fc.property(
    fc.array(anAcl, { maxLength: 25, size: 'max' }),
    fc.constantFrom('10.0.0.1', '::1'),
    (acls, host) => {
      const recordOf = (name) => [
        name,
        { acls: acls.filter((acl) => acl.principal === `User:${name}`).map(toStoredAcl) },
      ];
      const policy = { users: new Map(['ada', 'bob', '*'].map(recordOf)), needsNoAcl: () => false };
      const caller = new Caller(policy, 'ada', host, () => true);
      const each = (decide) =>
        OPERATIONS.slice(1).map((operation) => NAMES.map((name) => decide(operation, name)));
      expect(each((operation, name) => caller.may(operation, 'topic', name))).toEqual(
        each((operation, name) => isAllowed(acls, host, operation, name)),
      );
      expect(caller.mayOnSome('write', 'topic')).toBe(
        [...NAMES, '*']
          .flatMap((name) => [name, `${name}z`])
          .some((name) => isAllowed(acls, host, 'write', name)),
      );
    },
  );
  fc.assert(property, { seed: 8, numRuns: 300 });
});

test('an address that tries many names is stopped too, and all is forgotten after a minute', () => {
  let nowMs = 0;
  const failures = new FailedLogins({ monotonicMs: () => nowMs }, 2);
  for (let index = 0; index < 20; index++) {
    failures.check('10.0.0.1', `user-${index}`);
    failures.note('10.0.0.1', `user-${index}`);
  }
  expect(() => failures.check('10.0.0.1', 'another')).toThrow('Too many logins');
  expect(() => failures.check('10.0.0.2', 'user-0')).not.toThrow();
  nowMs = 60_000;
  expect(() => failures.check('10.0.0.1', 'another')).not.toThrow();
});
