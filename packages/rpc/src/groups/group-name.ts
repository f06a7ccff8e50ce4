import { HighwaterError } from '@highwater/protocol';

export const GROUP_NAME_FORM = '1 to 255 characters, and no control characters';

/** Names are any text, kept as JSON strings, so this only bounds them and keeps them printable. */
export function checkName(kind: 'group' | 'member' | 'queue', name: string): void {
  if (/^\P{Cc}{1,255}$/u.test(name)) return;
  throw new HighwaterError('INVALID_GROUP_ID', `A ${kind}'s name has ${GROUP_NAME_FORM}.`);
}
