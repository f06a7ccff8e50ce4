import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { build } from 'esbuild';
import { NODE_BUNDLE } from '../../../packages/cli/build/bundle.ts';

// As one plain bundle, the services run much faster than under a loader.
const outfile = join(import.meta.dirname, `../../../node_modules/.cache/simulation-${process.pid}.mjs`);
await build({ ...NODE_BUNDLE, entryPoints: [join(import.meta.dirname, 'run-seeds.ts')], outfile });
process.on('exit', () => rmSync(outfile));
await import(pathToFileURL(outfile).href);
