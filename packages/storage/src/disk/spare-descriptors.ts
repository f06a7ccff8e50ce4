import fs from 'node:fs';
import { devNull } from 'node:os';
import { hasErrorCode } from '../errors.ts';

/** One spare would do, except that another thread can take a freed descriptor before this thread does. */
const SPARE_COUNT = 16;

const spares: number[] = [];

export function isOutOfDescriptors(error: unknown): boolean {
  return hasErrorCode(error, 'EMFILE', 'ENFILE');
}

/** Holds descriptors back for `withSpareDescriptor`, as far as there are any to take. */
export function keepSpareDescriptors(): void {
  try {
    while (spares.length < SPARE_COUNT) spares.push(fs.openSync(devNull, 'r'));
  } catch (error) {
    if (!isOutOfDescriptors(error)) throw error;
  }
}

/**
 * Frees a descriptor for an action that opens one file and closes it again. The action must not wait, or a new
 * socket could take the descriptor.
 */
export function withSpareDescriptor<T>(action: () => T): T {
  try {
    for (;;) {
      const spare = spares.pop();
      if (spare !== undefined) fs.closeSync(spare);
      try {
        return action();
      } catch (error) {
        if (spare === undefined || !isOutOfDescriptors(error)) throw error;
      }
    }
  } finally {
    keepSpareDescriptors();
  }
}
