// Turns whatever a handler throws into the text that a dead letter keeps.

import { QUEUE_LIMITS } from '@highwater/protocol/portable';

/** The most errors that one reason describes. It also ends a loop of causes. */
const MAX_ERRORS = 8;

/** Errors are known by their fields, since those of another realm fail `instanceof`. */
interface ErrorLike {
  readonly name?: unknown;
  readonly message?: unknown;
  readonly code?: unknown;
  readonly cause?: unknown;
  readonly errors?: unknown;
}

/** It never throws, and its text is well formed, since a reason that a broker refuses would fail other jobs too. */
export function reasonOf(thrown: unknown): string {
  let count = 0;
  const describe = (value: unknown): string => {
    if (++count > MAX_ERRORS) return '';
    const isCause = count > 1;
    try {
      if (typeof value !== 'object' || value === null) return String(value);
      const { name, message, code, cause, errors }: ErrorLike = value;
      if (typeof message !== 'string') return textOf(value);
      // A cause's message, such as "socket hang up", often lacks the code that people search for.
      const showsCode = (isCause || !message) && typeof code === 'string' && !message.includes(code);
      const own = [message, showsCode && `(${code})`].filter(Boolean).join(' ');
      const inner = Array.isArray(errors) ? errors.slice(0, MAX_ERRORS) : [];
      if (cause !== undefined && cause !== null && cause !== value) inner.push(cause);
      const causes = inner.map(describe).filter((text) => !own.includes(text));
      if (causes.length === 0) return own || String(name ?? 'Error');
      return [(message && own).replace(/\.$/, ''), causes.join('; ')].filter(Boolean).join(': ');
    } catch {
      return 'A value was thrown that cannot be turned into text.';
    }
  };
  return describe(thrown).slice(0, QUEUE_LIMITS.maxReasonLength).toWellFormed();
}

/** Prefers the text that an object gives itself to its JSON. */
function textOf(value: object): string {
  const text = typeof value.toString === 'function' && !Array.isArray(value) ? String(value) : undefined;
  return text === undefined || text === '[object Object]' ? (JSON.stringify(value) ?? '') : text;
}
