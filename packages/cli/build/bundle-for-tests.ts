import { mkdir, mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { TestProject } from 'vitest/node';
import { bundle } from './bundle.ts';
import { ROOT } from './entries.ts';

/** Gives each test run a bundle of its own, in a place from which the native modules resolve. */
export async function setup(project: TestProject): Promise<() => Promise<void>> {
  const cache = join(ROOT, 'node_modules/.cache');
  await mkdir(cache, { recursive: true });
  const outdir = await mkdtemp(join(cache, 'highwater-'));
  const remove = () => rm(outdir, { recursive: true, force: true });
  try {
    // With this manifest, a test's file beside the bundle can import `highwater/client`, as a user's file does.
    const manifest = { name: 'highwater', type: 'module', exports: { './*': './*.js' } };
    await writeFile(join(outdir, 'package.json'), JSON.stringify(manifest));
    await bundle(outdir);
  } catch (error) {
    await remove();
    throw error;
  }
  process.env.TEST_BUNDLE_COMMAND = join(outdir, 'highwater.cjs');
  project.onTestsRerun(() => bundle(outdir));
  return remove;
}
