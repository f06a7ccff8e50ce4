import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button, type Parent } from './basics.tsx';
import { Field, type Fields, useSubmission } from './form.tsx';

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
    dialog?.querySelector<HTMLElement>('form :is(input, select, textarea, button.primary)')?.focus();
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
  /** If this rejects, the dialog shows the error. If it resolves to anything but `'stay'`, the dialog closes. */
  onSubmit(fields: Fields): Promise<unknown>;
}

export function FormDialog(props: FormDialogProps): VNode {
  const { title, action, danger, confirmWith, onClose, children } = props;
  const [typed, setTyped] = useState('');
  const { busy, failure, onSubmit } = useSubmission(async (fields) => {
    if ((await props.onSubmit(fields)) !== 'stay') onClose();
  });
  return (
    <Dialog title={title} onClose={onClose}>
      <form onSubmit={onSubmit} autocomplete="off" spellcheck={false}>
        <div class="dialog-body">
          {children}
          {confirmWith !== undefined && (
            <Field label={`Type “${confirmWith}” to confirm`}>
              {(ids) => <input {...ids} onInput={(event) => setTyped(event.currentTarget.value)} />}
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
