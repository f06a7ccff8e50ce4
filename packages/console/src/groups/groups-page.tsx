import type { GroupSummary } from '@highwater/protocol/http';
import pLimit from 'p-limit';
import type { VNode } from 'preact';
import { describeGroup, listGroups } from '../api/endpoints.ts';
import { count, plural, UNKNOWN } from '../format.ts';
import { useCluster } from '../shell/cluster.tsx';
import type { History } from '../state/history.ts';
import { POLL_MS, SLOW_POLL_MS, usePolled } from '../state/polled.ts';
import { href } from '../state/route.ts';
import { Badge, Card, Page } from '../ui/basics.tsx';
import { SearchCard } from '../ui/search-card.tsx';
import { Empty, Loaded } from '../ui/states.tsx';
import { Table, usePage } from '../ui/table.tsx';
import { describeLag } from './lag-log.ts';
import { CoordinatorNotice, GROUP_STATUS, PROTOCOL_NAMES } from './status.tsx';

const FEW_GROUPS = 5;
const CONCURRENT_REQUESTS = 2;
const TREND_SAMPLES = 40;

export function GroupsPage(): VNode {
  const groups = usePolled(listGroups);
  return (
    <Page title="Consumer groups">
      <CoordinatorNotice />
      <Loaded from={groups} what="the groups">
        {(all) =>
          all.length > 0 ? (
            <SearchCard
              title={plural(all.length, 'group')}
              kind="group"
              rows={all}
              nameOf={({ name }) => name}
            >
              {(found, search) => <GroupList found={found} search={search} />}
            </SearchCard>
          ) : (
            <Card>
              <Empty icon="groups" title="No groups yet">
                A group's members share a topic's partitions. Those that you may see appear here when their
                first consumer polls.
              </Empty>
            </Card>
          )
        }
      </Loaded>
    </Page>
  );
}

function GroupList({ found, search }: { found: readonly GroupSummary[]; search: string }): VNode {
  const { lags } = useCluster();
  const { rows, pager } = usePage(found, search);
  const names = rows.map(({ name }) => name);
  async function lagOf(name: string, signal: AbortSignal): Promise<string> {
    const group = await describeGroup(name, signal);
    lags.add(group, Date.now());
    return describeLag(group);
  }
  // Lag takes a request for each group, so only those on the screen are asked about.
  const { data: rowLags } = usePolled(
    (signal) => pLimit(CONCURRENT_REQUESTS).map(names, (name) => lagOf(name, signal).catch(() => UNKNOWN)),
    { key: JSON.stringify(names), everyMs: names.length > FEW_GROUPS ? SLOW_POLL_MS : POLL_MS },
  );
  return (
    <>
      <Table
        label="Groups"
        rows={rows}
        keyOf={({ name }) => name}
        columns={[
          { title: 'Group', class: 'grow', cell: ({ name }) => <a href={href('groups', name)}>{name}</a> },
          { title: 'State', cell: ({ state }) => <Badge {...GROUP_STATUS[state]} /> },
          {
            title: 'Protocol',
            class: 'optional',
            cell: ({ protocol }) => (protocol ? PROTOCOL_NAMES[protocol] : UNKNOWN),
          },
          { title: 'Members', class: 'number optional', cell: ({ memberCount }) => count(memberCount) },
          {
            title: 'Lag',
            class: 'number rate',
            cell: ({ name }) => rowLags?.[names.indexOf(name)] ?? UNKNOWN,
          },
          { title: 'Trend', class: 'optional', cell: ({ name }) => <Trend history={lags.of(name)} /> },
        ]}
      />
      {pager}
    </>
  );
}

function Trend({ history }: { history: History<number> }): VNode {
  const lags = history.flatMap(({ sample }) => sample ?? []).slice(-TREND_SAMPLES);
  const highest = Math.max(1, ...lags);
  const points = lags.map(
    (lag, index) => `${(100 * index) / Math.max(1, lags.length - 1)},${21 - (20 * lag) / highest}`,
  );
  return (
    <svg class="trend" viewBox="0 0 100 22" aria-hidden="true">
      {points.length > 1 && <polygon points={`0,22 ${points.join(' ')} 100,22`} />}
      <polyline points={points.join(' ')} />
    </svg>
  );
}
