// Installs the workspace with pnpm, unless that is done already. This is plain JavaScript, since no compiler is
// installed yet.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, rmSync } from 'node:fs';

const root = new URL('../../../', import.meta.url);
const exists = (path) => existsSync(new URL(path, root));
const read = (path) => readFileSync(new URL(path, root), 'utf8').replaceAll('\r\n', '\n');

// Without --install-links, npm links the global package to its temporary clone, deletes the clone, and fails with
// an error about `sh`. npm sets _PACOTE_NO_PREPARE_ while it prepares such a clone.
const { _PACOTE_NO_PREPARE_, npm_config_global, npm_config_install_links } = process.env;
if (_PACOTE_NO_PREPARE_ && npm_config_global === 'true' && npm_config_install_links !== 'true') {
  console.error('To install Highwater globally from a git URL, add --install-links to the npm command.');
  process.exit(1);
}

// pnpm keeps a copy of the lockfile that it last installed.
const INSTALLED_LOCKFILE = 'node_modules/.pnpm/lock.yaml';
const byPnpm = exists(INSTALLED_LOCKFILE) && !exists('node_modules/.package-lock.json');

if (!byPnpm || read(INSTALLED_LOCKFILE) !== read('pnpm-lock.yaml')) {
  // `npm install` leaves out the workspace's packages, and breaks what pnpm had installed.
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
