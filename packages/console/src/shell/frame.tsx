import type { VNode } from 'preact';
import { useEffect, useErrorBoundary, useRef } from 'preact/hooks';
import { asApiError } from '../api/error.ts';
import { signOut } from '../api/login.ts';
import type { Session } from '../api/request.ts';
import { GroupPage } from '../groups/group-page.tsx';
import { GroupsPage } from '../groups/groups-page.tsx';
import { addressOf } from '../overview/brokers.tsx';
import { OverviewPage } from '../overview/overview-page.tsx';
import { ReferencePage } from '../reference/reference-page.tsx';
import { useCell } from '../state/cell.ts';
import { href, route } from '../state/route.ts';
import { chooseTheme, THEMES, theme } from '../state/theme.ts';
import { TopicPage } from '../topics/topic-page.tsx';
import { TopicsPage } from '../topics/topics-page.tsx';
import { Badge, Button, Choice, Page } from '../ui/basics.tsx';
import { Icon } from '../ui/icon.tsx';
import { Empty, Failure, Notice } from '../ui/states.tsx';
import { Toast } from '../ui/toast.tsx';
import { useCluster } from './cluster.tsx';

const MAX_OTHER_BROKERS = 5;

const SECTIONS = [
  { path: '', label: 'Overview', icon: 'overview' },
  { path: 'topics', label: 'Topics', icon: 'topics' },
  { path: 'groups', label: 'Groups', icon: 'groups' },
  { path: 'api', label: 'API', icon: 'code' },
] as const;

export function Brand(): VNode {
  return (
    <div class="brand">
      <img src="console/icon.svg" alt="" width="26" height="26" />
      <span>Highwater</span>
    </div>
  );
}

export function Frame({ session }: { session: Session }): VNode {
  const [section = '', name, tab] = useCell(route);
  const { chosen } = useCell(theme);
  const { health } = useCluster();
  const main = useRef<HTMLElement>(null);
  const pageKey = `${section}/${name}`;
  // As after following a link to another document, the keyboard starts from the new page's top.
  useEffect(() => {
    main.current?.focus({ preventScroll: true });
    scrollTo(0, 0);
  }, [pageKey]);

  return (
    <div class="frame">
      <aside class="side">
        <Brand />
        <nav aria-label="Sections">
          {SECTIONS.map(({ path, label, icon }) => (
            <a key={path} href={href(path)} aria-current={path === section ? 'page' : undefined}>
              <Icon name={icon} />
              {label}
            </a>
          ))}
        </nav>
        <div class="side-foot">
          <a class="side-health" href={href()} aria-label={`Cluster: ${health.label}`}>
            <span class="muted">Cluster</span>
            <Badge {...health} />
          </a>
          {session.authorization && (
            <div class="side-user">
              <span title={session.principal}>{session.principal.replace(/^User:/, '')}</span>
              <Button kind="quiet" icon="exit" aria-label="Sign out" title="Sign out" onClick={signOut} />
            </div>
          )}
          <Choice
            label="Theme"
            value={chosen}
            options={THEMES}
            iconOf={(name) => name}
            onChange={chooseTheme}
          />
        </div>
      </aside>
      <main ref={main} tabIndex={-1}>
        <Disconnected />
        <Routed key={pageKey} section={section} name={name} tab={tab} />
      </main>
      <Toast />
    </div>
  );
}

function Routed({ section, name, tab }: { section: string; name?: string; tab?: string }): VNode {
  const [fault, retry] = useErrorBoundary(reportError);
  if (fault) return <Failure error={asApiError(fault)} what="this page" retry={retry} />;
  if (section === '') return <OverviewPage />;
  if (section === 'topics') return name ? <TopicPage name={name} tab={tab} /> : <TopicsPage />;
  if (section === 'groups') return name ? <GroupPage name={name} /> : <GroupsPage />;
  if (section === 'api') return <ReferencePage />;
  return (
    <Page title="Not found">
      <Empty
        icon="search"
        title="The console has no such page"
        action={<a href={href()}>Go to the overview</a>}
      />
    </Page>
  );
}

/** Says that the broker is not answering, and links to the same page on the others, which all serve the console. */
function Disconnected(): VNode | null {
  const { data, error } = useCluster().cluster;
  useCell(route);
  if (!error?.unanswered) return null;
  const others = data?.brokers.filter(({ id, live }) => live && id !== data.answeredBy) ?? [];
  return (
    <Notice tone="bad">
      <strong>{data ? `Broker ${data.answeredBy}` : 'The broker'} is not answering.</strong> The console keeps
      trying, and shows what it last heard.
      {others.length > 0 && (
        <span class="row">
          Open this page on
          {others.slice(0, MAX_OTHER_BROKERS).map((broker) => (
            <a key={broker.id} href={`${location.protocol}//${addressOf(broker)}/${location.hash}`}>
              broker {broker.id}
            </a>
          ))}
        </span>
      )}
    </Notice>
  );
}
