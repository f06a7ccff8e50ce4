import { createHash } from 'node:crypto';
import { accessSync, constants, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import { cachedDataVersionTag, setFlagsFromString } from 'node:v8';
import { Script } from 'node:vm';

const WRAPPER_START = Buffer.from('(function (require, __filename) {');
const WRAPPER_END = Buffer.from('\n})');

/**
 * Runs a CommonJS bundle from V8's code cache, which the first run saves beside the bundle. That place is safer
 * than a shared temporary folder, since whoever can write there could change the bundle anyway. If the cache is
 * missing, out of date or cannot be written, the bundle is compiled as usual.
 */
export function runWithCodeCache(path: string): void {
  compile(path).runInThisContext()(createRequire(path), path);
}

/** This is a separate function so that its large buffers are garbage before the bundle runs, and are freed early. */
function compile(path: string): Script {
  const bytes = readFileSync(path);
  // Joining strings would leave a second copy of the source in the heap.
  const source = Buffer.concat([WRAPPER_START, bytes, WRAPPER_END]).toString();
  // The tag stands for V8's version, its flags and the processor's features.
  const cachePath = `${path}.${cachedDataVersionTag()}.cache`;
  // V8 compares only the length of the source, so a cache begins with a digest of it.
  const digest = Buffer.from(createHash('sha1').update(bytes).digest('hex'));
  const cachedData = readCache(cachePath, digest);
  const canSave = isWritable(dirname(path));
  if (!cachedData && canSave) return compileAndSave(source, path, cachePath, digest);
  const script = new Script(source, { filename: path, cachedData });
  // A rejected cache is deleted, so that the next run saves a new one.
  if (script.cachedDataRejected && canSave) rmSync(cachePath, { force: true });
  return script;
}

function readCache(cachePath: string, digest: Buffer): Buffer | undefined {
  try {
    const cache = readFileSync(cachePath);
    return digest.equals(cache.subarray(0, digest.length)) ? cache.subarray(digest.length) : undefined;
  } catch {
    return undefined;
  }
}

function isWritable(folder: string): boolean {
  try {
    accessSync(folder, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

function compileAndSave(source: string, path: string, cachePath: string, digest: Buffer): Script {
  // `--no-lazy` makes V8 compile every function now, and not at its first call. Saving the cache after a run would
  // not work, since the services set flags, and V8 refuses a cache that was made under other flags.
  setFlagsFromString('--no-lazy');
  const script = new Script(source, { filename: path });
  setFlagsFromString('--lazy');
  // Several processes may do this at once, and none must ever read half a file.
  const draftPath = `${cachePath}.${process.pid}`;
  try {
    writeFileSync(draftPath, Buffer.concat([digest, script.createCachedData()]), { flush: true });
    renameSync(draftPath, cachePath);
  } catch {
    rmSync(draftPath, { force: true });
  }
  return script;
}
