import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, mkdtemp, rename, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';

const CACHE = join(process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache'), 'highwater-peers');

/** A folder that `fill` makes once for each `recipe`. A fill that is cut short is never taken for a whole one. */
export async function cached(name: string, recipe: unknown, fill: (dir: string) => Promise<unknown>) {
  const hash = createHash('sha256').update(JSON.stringify(recipe)).digest('hex').slice(0, 12);
  const dir = join(CACHE, `${name}-${hash}`);
  if (existsSync(dir)) return dir;
  await mkdir(CACHE, { recursive: true });
  const partial = await mkdtemp(`${dir}.partial-`);
  try {
    await fill(partial);
    // Another run may have finished first.
    if (!existsSync(dir)) await rename(partial, dir);
  } finally {
    await rm(partial, { recursive: true, force: true });
  }
  return dir;
}

/** Runs a build tool, and throws with all that it printed. */
export async function build(program: string, args: string[], cwd: string) {
  try {
    await promisify(execFile)(program, args, { cwd, maxBuffer: 2 ** 26 });
  } catch (error) {
    if (error.code === 'ENOENT') throw new Error(`Install ${program}. .ci/run lists the packages needed.`);
    throw new Error(`${error.message}${error.stdout}`);
  }
}
