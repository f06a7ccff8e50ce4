import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';

const ROOT = join(import.meta.dirname, '../..');
const PAGES = [
  ...readdirSync(ROOT),
  ...readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' }).map((name) => `docs/${name}`),
].filter((name) => name.endsWith('.md'));

const proseOf = (path: string) => readFileSync(path, 'utf8').replace(/^```[\s\S]*?^```/gm, '');

/** The anchors that GitHub gives a page's headings. */
function anchorsOf(path: string) {
  return Array.from(proseOf(path).matchAll(/^#+ (.*)$/gm), ([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\w\- ]/g, '')
      .replaceAll(' ', '-'),
  );
}

test('every link in the docs leads to a file that exists, and to a heading that it has', () => {
  const links = PAGES.flatMap((page) =>
    Array.from(proseOf(join(ROOT, page)).matchAll(/\]\((?!https?:)([^)]+)\)/g), ([, link]) => [page, link]),
  );
  const broken = links.filter(([page, link]) => {
    const [file, anchor] = link.split('#');
    const target = file === '' ? join(ROOT, page) : join(ROOT, dirname(page), file);
    return !existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  });
  expect(links.length).toBeGreaterThan(PAGES.length);
  expect(broken.map((pair) => pair.join(': '))).toEqual([]);
});
