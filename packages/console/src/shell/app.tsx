import type { VNode } from 'preact';
import { signIn } from '../api/login.ts';
import { login } from '../api/request.ts';
import { useCell } from '../state/cell.ts';
import { usePolled } from '../state/polled.ts';
import { Failure, Loading } from '../ui/states.tsx';
import { ClusterProvider } from './cluster.tsx';
import { Brand, Frame } from './frame.tsx';
import { LoginForm } from './login-form.tsx';

export function App(): VNode {
  const { session, notice } = useCell(login);
  const { error, refresh } = usePolled(() => signIn(), { everyMs: null });
  if (session)
    return (
      <ClusterProvider>
        <Frame session={session} />
      </ClusterProvider>
    );
  const wantsLogin = notice !== undefined || error?.status === 401;
  if (!wantsLogin && !error) return <Loading />;
  return (
    <main class="gate">
      <Brand />
      <div class="card">
        {wantsLogin ? (
          <LoginForm notice={notice} />
        ) : (
          error && <Failure error={error} what="the console" retry={refresh} />
        )}
      </div>
    </main>
  );
}
