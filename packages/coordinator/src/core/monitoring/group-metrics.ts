import type { ClusterImage } from '@highwater/metadata';
import type { GroupReport } from '@highwater/rpc';
import { yieldToEventLoop } from '@highwater/runtime';
import { gauge, type Metric, type Sample } from '@highwater/service';
import { describeForHttp } from '../groups/describe.ts';
import type { GroupCoordinator } from '../groups/group-coordinator.ts';
import { LagMeter, type TopicLag } from './group-lag.ts';

/** Clients choose the groups, so they must not be able to choose how many series there are. */
const MAX_LAG_SERIES = 10_000;
/** Measuring yields to the event loop after this many groups, members and offsets. */
const WORK_PER_TIME_SLICE = 5000;

interface GroupLag extends TopicLag {
  readonly group: string;
}

/** Only the active coordinator reports these metrics, so a cluster has each series once. */
export async function groupMetrics(groups: GroupCoordinator, image: ClusterImage): Promise<Metric[]> {
  const { state, clock } = groups.context;
  const lags = state.groups.size > 0 ? await measureLags(groups, image) : [];
  const shown = lags
    .sort((a, b) => Math.max(b.known, b.withoutCommit) - Math.max(a.known, a.withoutCommit))
    .slice(0, MAX_LAG_SERIES);
  const whole = shown.filter(({ unknownPartitions }) => unknownPartitions === 0);
  const partial = shown.filter(({ unknownPartitions }) => unknownPartitions > 0);
  const uncommitted = shown.filter(({ withoutCommit }) => withoutCommit > 0);
  const nowMs = clock.monotonicMs();
  const stable = [...new Set(uncommitted.map(({ group }) => group))].map((group) => ({
    labels: { group },
    value: Math.floor((nowMs - (groups.get(group)?.lastJoinMs ?? nowMs)) / 1000),
  }));
  return [
    gauge('highwater_groups', 'Consumer groups.', state.groups.size),
    gauge('highwater_group_members', 'Members, over all groups.', state.memberCount),
    gauge(
      'highwater_group_lag',
      'Offsets that a group has yet to read in a topic, when that is known for every partition.',
      samplesOf(whole, 'known'),
    ),
    gauge(
      'highwater_group_lag_at_least',
      'The known part of a lag that is unknown in some partitions.',
      samplesOf(partial, 'known'),
    ),
    gauge(
      'highwater_group_lag_unknown_partitions',
      "A topic's partitions in which a group's lag is unknown.",
      samplesOf(shown, 'unknownPartitions'),
    ),
    gauge(
      'highwater_group_records_without_commit',
      'Readable offsets in the partitions where a group has no commit.',
      samplesOf(uncommitted, 'withoutCommit'),
    ),
    gauge(
      'highwater_group_stable_seconds',
      'The time since a member joined a group that has records without a commit, or 0 if it has no members.',
      stable,
    ),
    gauge(
      'highwater_group_lags_left_out',
      'Lags that highwater_group_lag lacks, as they are partly unknown or beyond the largest 10,000.',
      lags.length - whole.length,
    ),
  ];
}

function samplesOf(
  lags: readonly GroupLag[],
  field: 'known' | 'unknownPartitions' | 'withoutCommit',
): Sample[] {
  return lags.map((lag) => ({ labels: { group: lag.group, topic: lag.topic }, value: lag[field] }));
}

async function measureLags(groups: GroupCoordinator, image: ClusterImage): Promise<GroupLag[]> {
  const { context } = groups;
  const lags: GroupLag[] = [];
  const ahead: GroupReport[] = [];
  const meter = await LagMeter.take(context, image);
  const keep = ({ name }: GroupReport, measured: readonly TopicLag[]): void => {
    for (const lag of measured) lags.push({ ...lag, group: name });
  };
  let work = 0;
  async function yieldIfDue({ topicIds, offsets, members }: GroupReport): Promise<void> {
    work += 1 + topicIds.length + offsets.length + members.length;
    if (work < WORK_PER_TIME_SLICE) return;
    work = 0;
    await yieldToEventLoop(context.clock);
  }
  for (const group of [...context.state.groups.keys()]) {
    if (!context.state.groups.has(group)) continue;
    const report = describeForHttp(groups, group);
    const measured = meter.measure(report);
    if (measured.some(({ isPastEnd }) => isPastEnd)) ahead.push(report);
    else keep(report, measured);
    await yieldIfDue(report);
  }
  if (ahead.length === 0) return lags;

  // A busy group may have committed since the leaders answered, so they are asked again.
  const laterMeter = await LagMeter.take(context, image);
  for (const report of ahead) {
    keep(report, laterMeter.measure(report));
    await yieldIfDue(report);
  }
  return lags;
}
