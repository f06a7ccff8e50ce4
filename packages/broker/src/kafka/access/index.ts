import { ApiVersions, DescribeCluster, SaslAuthenticate, SaslHandshake } from '@highwater/protocol/kafka';
import { HANG_UP, type Handler } from '../handler.ts';
import { ADMIN_RULES } from './admin-rules.ts';
import { hidingCauses } from './causes.ts';
import { GROUP_RULES } from './group-rules.ts';
import { RECORD_RULES } from './record-rules.ts';
import { SHARE_GROUP_RULES, SHARE_RECORD_RULES } from './share-rules.ts';
import { TRANSACTION_RULES } from './transaction-rules.ts';

const NEED_NO_RIGHT = new Set(
  [ApiVersions, SaslHandshake, SaslAuthenticate, DescribeCluster].map(({ key }) => key),
);

const RULES = new Map(
  [
    ...RECORD_RULES,
    ...SHARE_RECORD_RULES,
    ...GROUP_RULES,
    ...TRANSACTION_RULES,
    ...[...SHARE_GROUP_RULES, ...ADMIN_RULES].map(hidingCauses),
  ].map((rule) => [rule.api.key, rule]),
);

/** Puts the API's rule before its handler. With ACLs enforced, a request for an API that has no rule closes its connection. */
export function guardHandler(handler: Handler): Handler {
  if (NEED_NO_RIGHT.has(handler.api.key)) return handler;
  const rule = RULES.get(handler.api.key);
  return {
    ...handler,
    handle: (request, context) =>
      rule?.guard({
        request,
        caller: context.login.caller,
        context,
        pass: (allowed) => handler.handle(allowed, context),
      }) ?? HANG_UP,
  };
}
