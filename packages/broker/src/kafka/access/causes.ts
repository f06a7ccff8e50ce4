import { wireCodeOf } from '@highwater/protocol/kafka';
import { GENERAL_MESSAGES, maySeeCauses } from '../../access/disclosure.ts';
import { mapReply, type Rule } from './rule.ts';

const MESSAGES_BY_WIRE_CODE = new Map(
  Array.from(GENERAL_MESSAGES, ([code, message]) => [wireCodeOf(code), message]),
);

/** Keeps the causes of faults out of the rule's replies, unless the caller may see them. */
export function hidingCauses({ api, guard }: Rule): Rule {
  return {
    api,
    guard: (guarded) =>
      maySeeCauses(guarded.caller) ? guard(guarded) : mapReply(guard(guarded), withoutCauses),
  };
}

/** Walks the whole reply, since each API nests its `errorCode` and `errorMessage` differently. */
function withoutCauses<Part>(part: Part): Part {
  if (Array.isArray(part)) return part.map(withoutCauses) as Part;
  if (typeof part !== 'object' || part === null || Buffer.isBuffer(part)) return part;
  const copy = Object.fromEntries(Object.entries(part).map(([name, value]) => [name, withoutCauses(value)]));
  if (copy.errorMessage) copy.errorMessage = MESSAGES_BY_WIRE_CODE.get(copy.errorCode) ?? copy.errorMessage;
  return copy as Part;
}
