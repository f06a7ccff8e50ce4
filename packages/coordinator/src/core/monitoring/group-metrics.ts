import type { ClusterImage } from '@highwater/metadata';
import { type Environment, gauge, type Metric, type Sample } from '@highwater/service';
import type { Term } from '../term.ts';
import { findRanges, lagByTopic } from './group-lag.ts';

/** Clients choose the groups, so they must not be able to choose how many series there are. */
const MAX_LAG_SERIES = 10_000;
/** Members' requests get a turn after this many groups, members and offsets. */
const WORK_PER_TURN = 5000;

/** Only the active coordinator has a term, so a cluster gives these once. */
export async function groupMetrics(
  environment: Environment,
  term: Term,
  image: ClusterImage,
): Promise<Metric[]> {
  const { state } = term.ledger;
  const lags = state.groups.size > 0 ? await measureLags(environment, term, image) : [];
  const shown = lags
    .filter(({ value }) => !Number.isNaN(value))
    .sort((a, b) => b.value - a.value)
    .slice(0, MAX_LAG_SERIES);
  return [
    gauge('highwater_groups', 'Consumer groups.', state.groups.size),
    gauge('highwater_group_members', 'Members, over all groups.', state.memberCount),
    gauge('highwater_group_lag', "Offsets between a group's commits and the readable end of a topic.", shown),
    gauge(
      'highwater_group_lags_left_out',
      'Lags that a silent leader leaves unknown, or that are beyond the largest 10,000.',
      lags.length - shown.length,
    ),
  ];
}

/** NaN stands for a lag that is unknown. */
async function measureLags(environment: Environment, term: Term, image: ClusterImage): Promise<Sample[]> {
  const names = new Map(image.userTopics.map(({ id, name }) => [id, name]));
  const ranges = await findRanges(environment, image);
  const { groups } = term.ledger.state;
  const lags: Sample[] = [];
  let work = 0;
  for (const group of [...groups.keys()]) {
    if (!groups.has(group)) continue;
    const report = term.groups.describe(group);
    for (const [topicId, lag] of lagByTopic(report, ranges)) {
      const topic = names.get(topicId);
      if (topic !== undefined) lags.push({ labels: { group, topic }, value: lag ?? Number.NaN });
    }
    work += 1 + report.offsets.length + report.members.length;
    if (work < WORK_PER_TURN) continue;
    work = 0;
    await new Promise<void>((resolve) => environment.clock.defer(resolve));
  }
  return lags;
}
