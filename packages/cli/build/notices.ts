import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './entries.ts';

const PACKAGE_DIRECTORY = /^.*node_modules\/(?:@[^/]+\/)?[^/]+/;

/**
 * Returns the licence texts of the packages that these files came from, which must be distributed with their code.
 */
export function noticesFor(bundledFiles: readonly string[]): string {
  const directories = new Set(bundledFiles.flatMap((file) => PACKAGE_DIRECTORY.exec(file) ?? []));
  const notices = [...directories].map((directory) => noticeOf(join(ROOT, directory))).sort();
  return ['Highwater includes code from these packages.', ...notices].join(`\n\n${'-'.repeat(80)}\n\n`);
}

function noticeOf(directory: string): string {
  const { name, version, license } = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'));
  const texts = readdirSync(directory)
    .filter((file) => /^(licen[cs]e|notice|copying)/i.test(file))
    .map((file) => readFileSync(join(directory, file), 'utf8').trim());
  return [`${name} ${version} (${license})`, ...texts].join('\n\n');
}
