import { Cell } from './cell.ts';

/** Nothing is asked of the broker while this is false. */
export const visible = new Cell(!document.hidden);
document.addEventListener('visibilitychange', () => visible.set(!document.hidden));
