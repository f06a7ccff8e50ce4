import { checkName, GROUP_NAME_FORM } from '@highwater/rpc';
import * as Type from 'typebox';

const Name = Type.String({ description: `Any text of ${GROUP_NAME_FORM}.` });

export const GroupParams = Type.Object({ group: Name });
export const MemberParams = Type.Object({ group: Name, member: Name });

/** Returns what it is given, if each name in it is allowed. */
export function checkNames<Params extends { group: string; member?: string }>(params: Params): Params {
  checkName('group', params.group);
  if (params.member !== undefined) checkName('member', params.member);
  return params;
}
