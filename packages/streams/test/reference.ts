// What each operator must give, worked out from all its input at once. An event is `{key, id, at}`.
import { groupBy } from '@highwater/runtime';

/** The pairs and the unmatched events of a join, as `{key, id, at}`, and how many events give no result. */
export function joined(kind: string, lefts, rights, { beforeMs, afterMs }) {
  const meet = (left, right) =>
    left.key !== null &&
    left.key === right.key &&
    right.at >= left.at - beforeMs &&
    right.at <= left.at + afterMs;
  const loneLefts = lefts.filter((left) => !rights.some((right) => meet(left, right)));
  const loneRights = rights.filter((right) => !lefts.some((left) => meet(left, right)));
  const pairs = [
    ...lefts.flatMap((left) => rights.filter((right) => meet(left, right)).map((right) => [left, right])),
    ...(kind === 'join' ? [] : loneLefts.map((left) => [left, null])),
    ...(kind === 'outerJoin' ? loneRights.map((right) => [null, right]) : []),
  ];
  return {
    results: pairs.map(([left, right]) => ({
      key: (left ?? right).key,
      id: `${left?.id}+${right?.id}`,
      at: Math.max((left ?? right).at, (right ?? left).at),
    })),
    dropped: (kind === 'join' ? loneLefts.length : 0) + (kind === 'outerJoin' ? 0 : loneRights.length),
  };
}

const idsOf = (events) => events.map(({ id }) => id).sort();

/** Each window's key, bounds and sorted ids. */
export function windowed(events, { sizeMs, advanceMs = sizeMs }) {
  return [...groupBy(events, ({ key }) => key)].flatMap(([key, own]) => {
    const windows = [];
    for (let start = -100 * advanceMs; start <= Math.max(...own.map(({ at }) => at)); start += advanceMs) {
      const inside = own.filter(({ at }) => at >= start && at < start + sizeMs);
      if (inside.length > 0) windows.push({ key, start, end: start + sizeMs, value: idsOf(inside) });
    }
    return windows;
  });
}

export function sessions(events, { gapMs }) {
  return [...groupBy(events, ({ key }) => key)].flatMap(([key, own]) => {
    const runs = [];
    for (const event of own.toSorted((a, b) => a.at - b.at)) {
      if (runs.length > 0 && event.at - runs.at(-1).at(-1).at <= gapMs) runs.at(-1).push(event);
      else runs.push([event]);
    }
    return runs.map((run) => ({ key, start: run[0].at, end: run.at(-1).at, value: idsOf(run) }));
  });
}
