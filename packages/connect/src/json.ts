import { deserializers } from '@highwater/client';

export function isJson(bytes: Uint8Array): boolean {
  try {
    deserializers.json(bytes);
    return true;
  } catch {
    return false;
  }
}
