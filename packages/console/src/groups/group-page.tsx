import type { GroupDescription, MemberDescription, UnknownLagCause } from '@highwater/protocol/http';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { describeGroup } from '../api/endpoints.ts';
import { count, joinFacts, plural, short, UNKNOWN } from '../format.ts';
import { useCluster } from '../shell/cluster.tsx';
import { usePolled } from '../state/polled.ts';
import { href } from '../state/route.ts';
import { Button, Meter, Page } from '../ui/basics.tsx';
import { Chart } from '../ui/chart.tsx';
import { Empty, Loaded, Missing, Notice } from '../ui/states.tsx';
import { TableCard } from '../ui/table.tsx';
import { DeleteGroup, ResetOffsets } from './group-dialogs.tsx';
import { describeLag } from './lag-log.ts';
import { CoordinatorNotice, GROUP_STATUS, PROTOCOL_NAMES } from './status.tsx';

const PARENT = { label: 'Groups', href: href('groups') };
const LAG_SERIES = [{ label: 'Records behind', pick: (lag: number) => lag }];
const SHOWN_PARTITIONS = 12;
const UNKNOWN_LAGS: Record<UnknownLagCause, string> = {
  'no-leader': 'A partition has no leader that answers.',
  'no-commit': 'Where the group has no commit, a Kafka client starts where its auto.offset.reset says.',
  'past-end': "A committed offset is past its partition's end.",
};

export function GroupPage({ name }: { name: string }): VNode {
  const { lags } = useCluster();
  const [opened, open] = useState<'reset' | 'delete'>();
  const polled = usePolled(async (signal) => {
    const group = await describeGroup(name, signal);
    lags.add(group, Date.now());
    return group;
  });
  const { data, error, refresh } = polled;
  if (error?.gone) return <Missing kind="group" name={name} parent={PARENT} wasSeen={data !== undefined} />;

  const onClose = (): void => open(undefined);
  const actions = (
    <>
      <Button onClick={() => open('reset')}>Reset offsets…</Button>
      <Button icon="trash" onClick={() => open('delete')}>
        Delete…
      </Button>
    </>
  );
  return (
    <Page
      title={name}
      parent={PARENT}
      status={data && GROUP_STATUS[data.state]}
      subtitle={data && summaryOf(data)}
      actions={data && actions}
    >
      <CoordinatorNotice />
      <Loaded from={polled} what="this group">
        {(group) => (
          <>
            <UnknownLagNotice group={group} />
            <Chart
              title="Lag"
              history={lags.of(name)}
              series={LAG_SERIES}
              format={count}
              formatTick={short}
            />
            <Members group={group} />
            <Offsets group={group} />
            {opened === 'reset' && <ResetOffsets group={group} onChange={refresh} onClose={onClose} />}
            {opened === 'delete' && <DeleteGroup group={group} onClose={onClose} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function summaryOf({ memberCount, protocol, strategy, offsets }: GroupDescription): string {
  return joinFacts([
    plural(memberCount, 'member'),
    plural(offsets.length, 'partition'),
    protocol && `${PROTOCOL_NAMES[protocol]} protocol`,
    strategy && `${strategy} assignment`,
  ]);
}

function UnknownLagNotice({ group }: { group: GroupDescription }): VNode | null {
  const causes = group.offsets.flatMap(({ unknownLagCause }) => unknownLagCause ?? []);
  if (causes.length === 0) return null;
  return (
    <Notice tone="warn">
      Total lag: {describeLag(group).toLowerCase()}. It cannot be measured in{' '}
      {plural(causes.length, 'partition')}.{' '}
      {Array.from(new Set(causes), (cause) => UNKNOWN_LAGS[cause]).join(' ')}
    </Notice>
  );
}

function Members({ group }: { group: GroupDescription }): VNode {
  return (
    <TableCard
      title="Members"
      rows={group.members}
      keyOf={({ name }) => name}
      columns={[
        { title: 'Member', class: 'wrap', cell: ({ name }) => name },
        { title: 'Client', class: 'wrap optional', cell: ({ clientId }) => clientId || UNKNOWN },
        { title: 'Host', class: 'mono optional', cell: ({ host }) => host },
        { title: 'Partitions', class: 'wrap', cell: assignmentOf },
      ]}
      empty={
        <Empty icon="groups" title="Nobody is reading">
          The group keeps its offsets for when somebody does.
        </Empty>
      }
    />
  );
}

function assignmentOf({ assignment }: MemberDescription): string {
  const byTopic = new Map<string, number[]>();
  for (const { topic, partition } of assignment.slice(0, SHOWN_PARTITIONS))
    byTopic.set(topic, [...(byTopic.get(topic) ?? []), partition]);
  const shown = Array.from(byTopic, ([topic, partitions]) => `${topic}: ${partitions.join(', ')}`).join('; ');
  const more = assignment.length - SHOWN_PARTITIONS;
  return more > 0 ? `${shown} and ${count(more)} more` : shown || 'None';
}

function Offsets({ group: { offsets } }: { group: GroupDescription }): VNode {
  const highest = offsets.reduce((most, { lag }) => Math.max(most, lag ?? 0), 1);
  return (
    <TableCard
      title="Offsets"
      rows={offsets}
      keyOf={({ topic, partition }) => `${topic}:${partition}`}
      columns={[
        {
          title: 'Topic',
          class: 'grow',
          cell: ({ topic }) => <a href={href('topics', topic)}>{topic}</a>,
        },
        { title: 'Partition', class: 'number', cell: ({ partition }) => partition },
        { title: 'Member', class: 'clip optional', cell: ({ member }) => member ?? UNKNOWN },
        { title: 'Committed', class: 'number optional', cell: ({ offset }) => count(offset) },
        { title: 'HW', class: 'number optional', cell: ({ highWatermark }) => count(highWatermark) },
        {
          title: 'Lag',
          class: 'number',
          cell: ({ lag }) => <strong>{lag === null ? 'Unknown' : count(lag)}</strong>,
        },
        {
          title: 'Lag, against the highest',
          class: 'actions optional',
          cell: ({ lag }) => <Meter part={lag} whole={highest} />,
        },
      ]}
      empty={<Empty title="No offsets">The group has none in any topic that you may see.</Empty>}
    />
  );
}
