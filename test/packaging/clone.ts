import { execFileSync } from 'node:child_process';
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../../', import.meta.url));

// Without this checkout's tools on the PATH, where they could stand in for missing ones.
export const env = {
  ...process.env,
  NODE_PATH: '',
  PATH: process.env.PATH.replace(/[^:]*node_modules\/\.bin:/g, ''),
};

/** Makes a repository with the working tree's files, uncommitted changes included, and nothing built. */
export function cloneInto(cwd: string) {
  const list = ['ls-files', '-z', '--cached', '--others', '--exclude-standard'];
  for (const file of execFileSync('git', list, { cwd: ROOT, encoding: 'utf8' }).split('\0')) {
    if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(cwd, file));
  }
  const author = '-c user.name=Test -c user.email=test@example.com -c commit.gpgsign=false';
  execFileSync('sh', ['-c', `git init -q && git add -A && git ${author} commit -qm Snapshot`], { cwd });
  return cwd;
}
