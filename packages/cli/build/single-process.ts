import { type BuildOptions, build } from 'esbuild';
import { ROOT } from './entries.ts';

const SOURCES = `${ROOT}packages/cli/src/single-process`;

/** Builds the one script that runs a cluster in one process, and the loader that caches its compiled form. */
export async function bundleSingleProcess(options: BuildOptions): Promise<void> {
  await build({
    ...options,
    entryPoints: { 'single-process': `${SOURCES}/main.ts`, 'code-cache': `${SOURCES}/code-cache.ts` },
    outExtension: { '.js': '.cjs' },
    format: 'cjs',
    // A script that is made from a code cache has no `import()`.
    supported: { 'dynamic-import': false },
    define: { 'import.meta.url': '__fileUrl' },
    banner: { js: `'use strict'; const __fileUrl = require('node:url').pathToFileURL(__filename).href;` },
  });
}
