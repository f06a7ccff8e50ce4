import { rm } from 'node:fs/promises';
import { bundle } from './bundle.ts';
import { ROOT } from './entries.ts';

const outdir = `${ROOT}dist`;

// With --types, the whole package is built from empty. Without it the build is quick, and keeps older chunks, which
// a cluster that is running from them may still load.
if (process.argv.includes('--types')) {
  await rm(outdir, { recursive: true, force: true });
  const { writeDeclarations } = await import('./declarations.ts');
  await writeDeclarations(outdir);
}
await bundle(outdir);
