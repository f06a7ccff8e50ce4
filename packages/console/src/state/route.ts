import { Cell } from './cell.ts';

/**
 * The parts of the path after `#/`. The route lives in the URL's fragment, so a broker serves one page for all routes.
 */
export const route = new Cell(partsOf(location.hash));
addEventListener('hashchange', () => route.set(partsOf(location.hash)));

export function href(...parts: string[]): string {
  return `#/${parts.map(encodeURIComponent).join('/')}`;
}

export function navigate(...parts: string[]): void {
  location.hash = href(...parts);
}

function partsOf(hash: string): readonly string[] {
  try {
    return hash.slice(1).split('/').filter(Boolean).map(decodeURIComponent);
  } catch {
    return [hash];
  }
}
