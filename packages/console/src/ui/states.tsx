import type { ComponentChildren, VNode } from 'preact';
import type { ApiError } from '../api/error.ts';
import { timeOfDay } from '../format.ts';
import type { Polled } from '../state/polled.ts';
import { Button, Card, Page, type Parent, type Tone } from './basics.tsx';
import { Icon, type IconName } from './icon.tsx';

interface EmptyProps extends Parent {
  title: string;
  icon?: IconName;
  action?: ComponentChildren;
}

export function Empty({ title, icon = 'empty', action, children }: EmptyProps): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h3>{title}</h3>
      {children && <p>{children}</p>}
      {action}
    </div>
  );
}

export function Notice({ tone, children }: Parent & { tone: Tone }): VNode {
  return (
    <div class={`notice ${tone}`} role={tone === 'bad' ? 'alert' : 'status'}>
      <Icon name={tone} />
      <div>{children}</div>
    </div>
  );
}

export function Loading(): VNode {
  return (
    <div class="loading" role="status" aria-label="Loading">
      <span />
      <span />
      <span />
    </div>
  );
}

export function Failure({ error, what, retry }: { error: ApiError; what: string; retry(): void }): VNode {
  return (
    <Empty
      icon={error.forbidden ? 'lock' : 'bad'}
      title={error.forbidden ? `You may not see ${what}` : `Could not load ${what}`}
      action={<Button onClick={retry}>Try again</Button>}
    >
      {error.message}
    </Empty>
  );
}

interface LoadedProps<Data> {
  from: Polled<Data>;
  /** These words complete the sentence "Could not load …". */
  what: string;
  children(data: Data): ComponentChildren;
}

/** Shows the data once there is some, and says so when it has gone stale. */
export function Loaded<Data>({ from, what, children }: LoadedProps<Data>): VNode {
  const { data, error, updatedMs = 0, refresh } = from;
  if (data === undefined) return error ? <Failure error={error} what={what} retry={refresh} /> : <Loading />;
  return (
    <>
      {error && (
        <div class="stale">
          <Notice tone="warn">
            This is how it was at {timeOfDay(updatedMs)}. {error.message}
          </Notice>
        </div>
      )}
      {children(data)}
    </>
  );
}

interface MissingProps {
  kind: 'topic' | 'group';
  name: string;
  parent: { label: string; href: string };
  /** Whether the topic or group existed while this page was open. */
  wasSeen: boolean;
}

export function Missing({ kind, name, parent, wasSeen }: MissingProps): VNode {
  return (
    <Page title={name} parent={parent}>
      <Card>
        <Empty
          icon={wasSeen ? 'trash' : 'search'}
          title={wasSeen ? `This ${kind} was deleted` : `There is no such ${kind}`}
          action={<a href={parent.href}>See the {kind}s</a>}
        >
          If one of this name is created, it will appear here.
        </Empty>
      </Card>
    </Page>
  );
}
