import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button, type Parent } from './basics.tsx';
import { Field, type Fields, useSubmission } from './form.tsx';
import { toast } from './toast.tsx';

export interface Closable {
  onClose(): void;
}

interface DialogProps extends Parent, Closable {
  title: string;
  /** Shows the dialog as a tall panel at the side, for reading. */
  drawer?: boolean;
}

/** The browser's modal dialog, which keeps the focus inside it, closes on Escape, and gives the focus back. */
export function Dialog({ title, drawer, onClose, children }: DialogProps): VNode {
  const ref = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = ref.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>('form :is(input, textarea, button.primary)')?.focus();
    return () => {
      // Clearing the ref first keeps the `close` event from being taken for the user's doing.
      ref.current = null;
      dialog?.close();
    };
  }, []);
  return (
    <dialog
      ref={ref}
      class={drawer ? 'drawer' : 'modal'}
      aria-label={title}
      onClose={() => ref.current && onClose()}
      // A press on the backdrop closes a drawer. It leaves a modal open, so that no form is discarded.
      onPointerDown={(event) => drawer && event.target === ref.current && onClose()}
    >
      <header>
        <h2>{title}</h2>
        <Button kind="quiet" icon="close" aria-label="Close" onClick={onClose} />
      </header>
      {children}
    </dialog>
  );
}

interface FormDialogProps extends Parent, Closable {
  title: string;
  action: string;
  danger?: boolean;
  /** What the user must type before the action is offered. */
  confirmWith?: string | undefined;
  /**
   * Resolves to a sentence that says what was done, which closes the dialog and is shown as a toast. Resolving to
   * undefined keeps the dialog open for a second step. If this rejects, the dialog shows the error.
   */
  onSubmit(fields: Fields): Promise<string | undefined>;
}

export function FormDialog(props: FormDialogProps): VNode {
  const { title, action, danger, confirmWith, onClose, children } = props;
  const [typed, setTyped] = useState('');
  const { busy, failure, onSubmit } = useSubmission(async (fields) => {
    const done = await props.onSubmit(fields);
    if (done === undefined) return;
    toast(done);
    onClose();
  });
  return (
    <Dialog title={title} onClose={onClose}>
      <form onSubmit={onSubmit} autocomplete="off" spellcheck={false}>
        <div class="dialog-body">
          {children}
          {confirmWith !== undefined && (
            <Field label={`Type “${confirmWith}” to confirm`}>
              <input onInput={(event) => setTyped(event.currentTarget.value)} />
            </Field>
          )}
          {failure}
        </div>
        <footer>
          <Button onClick={onClose}>Cancel</Button>
          <Button
            type="submit"
            kind={danger ? 'danger' : 'primary'}
            aria-busy={busy}
            disabled={confirmWith !== undefined && typed.trim() !== confirmWith.trim()}
          >
            {action}
          </Button>
        </footer>
      </form>
    </Dialog>
  );
}
