import { useLayoutEffect, useState } from 'preact/hooks';

/** A value outside of any component, which components can follow. */
export class Cell<Value> {
  readonly #listeners = new Set<() => void>();
  #value: Value;

  constructor(value: Value) {
    this.#value = value;
  }

  get value(): Value {
    return this.#value;
  }

  set(value: Value): void {
    this.#value = value;
    for (const listener of this.#listeners) listener();
  }

  subscribe(listener: () => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useCell<Value>(cell: Cell<Value>): Value {
  const [, setSeen] = useState(() => cell.value);
  useLayoutEffect(() => {
    const notice = (): void => setSeen(() => cell.value);
    notice();
    return cell.subscribe(notice);
  }, [cell]);
  return cell.value;
}
