// Many schemas import one large file, so a thread compiles it once for them all. It is held weakly, and so lasts as long
// as some schema that imports it.

import type { DescFile } from '@bufbuild/protobuf';
import { fingerprintOf } from '../../fingerprint.ts';

/** One name and text can have several files, each compiled with other versions of its own imports. */
const files = new Map<string, Set<WeakRef<DescFile>>>();

const collected = new FinalizationRegistry<[string, WeakRef<DescFile>]>(([key, reference]) => {
  const alike = files.get(key);
  alike?.delete(reference);
  if (alike?.size === 0) files.delete(key);
});

/** Returns a file of this name and text that `fits`, or else the one that `compile` makes. A built-in file has no text. */
export function sharedFile(
  name: string,
  text: string | undefined,
  fits: (file: DescFile) => boolean,
  compile: () => DescFile,
): DescFile {
  const key = fingerprintOf(name, text);
  for (const reference of files.get(key) ?? []) {
    const file = reference.deref();
    if (file && fits(file)) return file;
  }
  const file = compile();
  const reference = new WeakRef(file);
  files.set(key, (files.get(key) ?? new Set<WeakRef<DescFile>>()).add(reference));
  collected.register(file, [key, reference]);
  return file;
}
