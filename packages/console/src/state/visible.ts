import { Cell } from './cell.ts';

/** Whether the tab is visible. The console asks the broker for nothing while it is hidden. */
export const visible = new Cell(!document.hidden);
document.addEventListener('visibilitychange', () => visible.set(!document.hidden));
