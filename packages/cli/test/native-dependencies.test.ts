import { existsSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { ROOT } from '../build/entries.ts';

const manifestOf = (folder: string) => JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));

/** Adds the installed packages that the one in `folder` needs at run time, directly or not. */
function dependenciesOf(folder: string, found = new Set<string>()) {
  const { dependencies, optionalDependencies } = manifestOf(folder);
  for (const name of Object.keys({ ...dependencies, ...optionalDependencies })) {
    const places = createRequire(join(folder, 'package.json')).resolve.paths(name) ?? [];
    const place = places.map((modules) => join(modules, name)).find(existsSync);
    if (!place || found.has(realpathSync(place))) continue;
    found.add(realpathSync(place));
    dependenciesOf(realpathSync(place), found);
  }
  return found;
}

const addonsIn = (folder: string) =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .filter((file) => file.endsWith('.node'))
    .map((file) => join(folder, file));

test.runIf(process.platform === 'linux')('every native dependency has a build for musl, as on Alpine', () => {
  const folders = [...dependenciesOf(ROOT)];
  const offered = new Set(
    folders.flatMap((folder) => Object.keys(manifestOf(folder).optionalDependencies ?? {})),
  );
  const native = folders.filter((folder) => addonsIn(folder).length > 0);
  expect(native.length).toBeGreaterThanOrEqual(5);

  const withoutMusl = native.filter((folder) => {
    // A package has its musl build either in a package of its own, or beside the one for glibc.
    const [, family] = /^(.*)-linux-\w+-(gnu|musl)$/.exec(manifestOf(folder).name) ?? [];
    if (family) return !['x64', 'arm64'].every((cpu) => offered.has(`${family}-linux-${cpu}-musl`));
    const isForMusl = (addon: string) =>
      addon.slice(folder.length).includes('musl') && !readFileSync(addon).includes('libc.so.6');
    return !addonsIn(folder).some(isForMusl);
  });
  expect(withoutMusl.map((folder) => manifestOf(folder).name)).toEqual([]);
});
