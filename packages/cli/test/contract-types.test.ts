import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { bundleConsole } from '../build/console.ts';
import { declareContract } from '../build/contract-types.ts';
import { bundleWebClient } from '../build/libraries.ts';

test('the published types are plain interfaces, with their descriptions as comments', () => {
  const declared = declareContract();
  expect(declared).toContain(`export interface ElectionResult {
    /** False if the partition already had such a leader. */
    needed: boolean;
    leader: number;
    /** Present when the leader is not sure to hold every acknowledged record. */
    loss?: PossibleLoss;
}`);
  expect(declared).toContain("export type Isolation = 'read_committed' | 'read_uncommitted';");
  expect(declared).toContain('topics?: readonly string[] | undefined;');
  expect(declared).toContain('config: Record<string, string>;');
  expect(declared).toContain('rack: string | null;');
});

test.each([
  ['client', bundleWebClient],
  ['console', bundleConsole],
])('the %s loads no TypeBox', async (name, bundle) => {
  const outdir = mkdtempSync(join(tmpdir(), 'highwater-bundle-'));
  onTestFinished(() => rmSync(outdir, { recursive: true }));
  const inputs = await bundle(outdir);
  expect(inputs).toContainEqual(expect.stringContaining(`packages/${name}/src`));
  expect(inputs.filter((input) => input.includes('typebox'))).toEqual([]);
});
