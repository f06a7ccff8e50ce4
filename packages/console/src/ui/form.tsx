import { type ComponentChildren, cloneElement, type TargetedSubmitEvent, type VNode } from 'preact';
import { useId, useState } from 'preact/hooks';
import { type ApiError, asApiError, badInput } from '../api/error.ts';
import { Notice } from './states.tsx';

/** A form's text, by the names of its controls. */
export type Fields = Readonly<Record<string, string | undefined>>;

interface FieldProps {
  label: string;
  hint?: ComponentChildren;
  /** The control, which is given the ids that tie it to the label and the hint. */
  children: VNode;
}

export function Field({ label, hint, children }: FieldProps): VNode {
  const id = useId();
  return (
    <div class="field">
      <label for={id}>{label}</label>
      {cloneElement(children, { id, 'aria-describedby': `${id}-hint` })}
      {hint && <small id={`${id}-hint`}>{hint}</small>}
    </div>
  );
}

interface Submission {
  readonly busy: boolean;
  /** A notice of why the last attempt failed. */
  readonly failure: VNode | undefined;
  onSubmit(event: TargetedSubmitEvent<HTMLFormElement>): void;
}

/** Runs a form's action when it is submitted, one attempt at a time. */
export function useSubmission(action: (fields: Fields) => unknown): Submission {
  const [{ busy, error }, setState] = useState<{ busy: boolean; error?: ApiError }>({ busy: false });
  return {
    busy,
    failure: error && <Notice tone="bad">{error.message}</Notice>,
    async onSubmit(event) {
      event.preventDefault();
      if (busy) return;
      const fields = Object.fromEntries(new FormData(event.currentTarget)) as Fields;
      setState({ busy: true });
      try {
        await action(fields);
        setState({ busy: false });
      } catch (thrown) {
        setState({ busy: false, error: asApiError(thrown) });
      }
    },
  };
}

/** Parses a whole number, or returns undefined for a blank. It accepts the commas that the console shows in numbers. */
export function wholeNumberIn(text: string | undefined, what: string): number | undefined {
  const trimmed = text?.trim();
  if (!trimmed) return undefined;
  const value = Number(trimmed.replaceAll(',', ''));
  if (/^(\d+|\d{1,3}(,\d{3})+)$/.test(trimmed) && Number.isSafeInteger(value)) return value;
  throw badInput(`${what} must be a whole number, not "${trimmed}".`);
}

/** Parses the text of a `datetime-local` control into epoch milliseconds. */
export function timeIn(text: string | undefined): number {
  const epochMs = new Date(text ?? '').getTime();
  if (epochMs >= 0) return epochMs;
  throw badInput('Give a date and a time, from 1970 on.');
}

/** Parses one `name=value` from each line, and skips blank lines. */
export function pairsIn(text: string | undefined, what: string): [string, string][] {
  return (text ?? '').split(/\r?\n/).flatMap((line, index): [string, string][] => {
    if (line.trim() === '') return [];
    const at = line.indexOf('=');
    if (at < 0) throw badInput(`Line ${index + 1} of the ${what} has no "=". Write it as name=value.`);
    return [[line.slice(0, at).trim(), line.slice(at + 1)]];
  });
}
