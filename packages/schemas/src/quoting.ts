// Keeps a message short, whatever a schema or a value has put into it.

import { stringifyExactJson } from './exact-json.ts';

export function shorten(text: string, maxLength = 200): string {
  return (text.length > maxLength ? `${text.slice(0, maxLength)}…` : text).toWellFormed();
}

export function quote(json: unknown): string {
  return shorten(stringifyExactJson(json), 80);
}
