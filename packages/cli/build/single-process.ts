import { type BuildOptions, build } from 'esbuild';
import { ROOT } from './entries.ts';

const SOURCES = `${ROOT}packages/cli/src/single-process`;

/** Builds the one script that runs a cluster in one process, and the loader that caches its compiled form. `options` must be for CommonJS. */
export async function bundleSingleProcess(options: BuildOptions): Promise<void> {
  await build({
    ...options,
    entryPoints: { 'single-process': `${SOURCES}/main.ts`, 'code-cache': `${SOURCES}/code-cache.ts` },
  });
}
