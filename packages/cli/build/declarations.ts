import { rollup } from 'rollup';
import { dts } from 'rollup-plugin-dts';
import { LIBRARIES, ROOT } from './entries.ts';

/** Writes each library's types with the workspace packages that they mention rolled in. */
export async function writeDeclarations(outdir: string): Promise<void> {
  await using types = await rollup({
    input: LIBRARIES,
    external: /^node:/,
    plugins: [dts({ tsconfig: `${ROOT}tsconfig.json`, respectExternal: true })],
  });
  await types.write({ dir: outdir, banner: '/// <reference lib="esnext.disposable" />' });
}
