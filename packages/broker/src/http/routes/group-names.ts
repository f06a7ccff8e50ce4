import { HighwaterError } from '@highwater/protocol';
import * as Type from 'typebox';
import { MAX_NAME_LENGTH } from '../limits.ts';
import { quote } from '../wording.ts';

const NAME_FORM = `1 to ${MAX_NAME_LENGTH} characters, none of them a control character`;
const NAME = new RegExp(`^\\P{Cc}{1,${MAX_NAME_LENGTH}}$`, 'u');

const Name = Type.String({ description: `Any text of ${NAME_FORM}.` });

export const GroupParams = Type.Object({ group: Name });
export const MemberParams = Type.Object({ group: Name, member: Name });

/** Returns what it is given, if each name in it is allowed. */
export function checkNames<Params extends Record<string, string>>(params: Params): Params {
  for (const [kind, name] of Object.entries(params))
    if (!NAME.test(name))
      throw new HighwaterError('INVALID_GROUP_ID', `The ${kind}'s name is ${quote(name)}. Use ${NAME_FORM}.`);
  return params;
}
