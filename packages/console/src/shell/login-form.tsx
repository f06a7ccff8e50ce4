import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { signIn } from '../api/login.ts';
import { Button } from '../ui/basics.tsx';
import { Field, useSubmission } from '../ui/form.tsx';
import { Notice } from '../ui/states.tsx';

export function LoginForm({ notice }: { notice: string | undefined }): VNode {
  const first = useRef<HTMLInputElement>(null);
  const { busy, failure, onSubmit } = useSubmission(({ username = '', password = '' }) =>
    signIn({ username, password }),
  );
  useEffect(() => {
    document.title = 'Sign in · Highwater';
    first.current?.focus();
  }, []);
  return (
    <form class="dialog-body" onSubmit={onSubmit}>
      <div>
        <h1>Sign in</h1>
        <p class="muted">Use the same name and password as your clients do on {location.host}.</p>
      </div>
      {failure ?? (notice && <Notice tone="info">{notice}</Notice>)}
      <Field label="User name">
        <input ref={first} name="username" autocomplete="username" autocapitalize="none" required />
      </Field>
      <Field label="Password">
        <input name="password" type="password" autocomplete="current-password" required />
      </Field>
      {!isSecureContext && (
        <Notice tone="warn">
          This listener has no TLS, so your password crosses the network unencrypted.
        </Notice>
      )}
      <Button type="submit" kind="primary" aria-busy={busy}>
        Sign in
      </Button>
    </form>
  );
}
