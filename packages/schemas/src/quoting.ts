import { shorten } from '@highwater/protocol/portable';
import { stringifyExactJson } from './exact-json.ts';

/** Gives the start of a value's JSON, for a message. */
export function quote(json: unknown): string {
  return shorten(stringifyExactJson(json), 80);
}
