import { rm } from 'node:fs/promises';
import { bundle } from './bundle.ts';
import { ROOT } from './entries.ts';

const outdir = `${ROOT}dist`;

// With --types this builds the whole package, from empty. Without, it is quick, and leaves older
// chunks where a cluster that is running from them can still find them.
if (process.argv.includes('--types')) {
  await rm(outdir, { recursive: true, force: true });
  const { writeDeclarations } = await import('./declarations.ts');
  await writeDeclarations(outdir);
}
await bundle(outdir);
