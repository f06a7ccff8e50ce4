// Installs the workspace with pnpm, unless that is done. It runs before there is anything to compile it.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';

const root = new URL('../../../', import.meta.url);
const read = (path) => readFileSync(new URL(path, root), 'utf8').replaceAll('\r\n', '\n');

// pnpm keeps a copy of the lockfile that it last installed.
const INSTALLED_LOCKFILE = 'node_modules/.pnpm/lock.yaml';
const byPnpm = existsSync(new URL(INSTALLED_LOCKFILE, root));

if (!byPnpm || read(INSTALLED_LOCKFILE) !== read('pnpm-lock.yaml')) {
  // Whatever npm installed knows nothing of the workspace.
  if (!byPnpm) rmSync(new URL('node_modules', root), { recursive: true, force: true });

  const { packageManager } = JSON.parse(read('package.json'));
  const flags = '--frozen-lockfile --ignore-scripts --prod=false --config.confirm-modules-purge=false';
  const { status } = spawnSync(`npx --yes ${packageManager} install ${flags}`, {
    cwd: root,
    shell: true,
    // npm passes its own flags on to scripts, and these two are not meant for this install.
    env: { ...process.env, npm_config_global: 'false', npm_config_dry_run: 'false' },
    // Standard output belongs to the caller: `npm pack` prints the tarball's name there.
    stdio: ['ignore', process.stderr, process.stderr],
  });
  process.exitCode = status ?? 1;
}
