import { deserializers } from '@highwater/client';

export function isJson(bytes: Uint8Array): boolean {
  try {
    JSON.parse(deserializers.text(bytes));
    return true;
  } catch {
    return false;
  }
}
