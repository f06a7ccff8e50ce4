import type { VNode } from 'preact';
import { Cell, useCell } from '../state/cell.ts';
import { Icon } from './icon.tsx';

const SHOWN_MS = 6000;

const message = new Cell<string | undefined>(undefined);
let timer: number | undefined;

/** Shows a short message that something was done, in place of any earlier message. */
export function toast(text: string): void {
  message.set(text);
  clearTimeout(timer);
  timer = setTimeout(() => message.set(undefined), SHOWN_MS);
}

export function Toast(): VNode {
  const text = useCell(message);
  return (
    <div class="toast" aria-live="polite">
      {text && (
        <p>
          <Icon name="good" />
          {text}
        </p>
      )}
    </div>
  );
}
