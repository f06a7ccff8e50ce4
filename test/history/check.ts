import type { History, Seen } from './history.ts';

export type ViolationKind =
  | 'lost write'
  | 'duplicate'
  | 'one offset with two values'
  | 'read of a refused write'
  | 'read of a value never sent'
  | 'reordered sends'
  | 'poll skips'
  | 'poll goes back'
  | 'committed offset goes back'
  | 'replicas differ';

export interface Violation {
  kind: ViolationKind;
  detail: string;
}

/** A partition once the faults have ended and its replicas have caught up. */
export interface FinalState {
  /** All of it, as a client reads it. */
  records: Seen[];
  /** A digest of each replica's log, by broker. */
  replicas: Map<number, string>;
}

type Finals = ReadonlyMap<string, FinalState>;
type Report = (kind: ViolationKind, detail: string) => void;

export function checkHistory(history: History, finals: Finals): Violation[] {
  const violations: Violation[] = [];
  const report: Report = (kind, detail) => void violations.push({ kind, detail });
  for (const [partition, final] of finals) {
    const sends = history.sends.filter((send) => send.partition === partition);
    const polls = history.polls.filter((poll) => poll.partition === partition);
    const reportHere: Report = (kind, detail) => report(kind, `${partition}: ${detail}`);
    checkSends(sends, final.records, reportHere);
    checkValues(sends, [final.records, ...polls.map(({ records }) => records)], reportHere);
    checkPolls(polls, final.records, reportHere);
    if (new Set(final.replicas.values()).size > 1)
      reportHere('replicas differ', JSON.stringify([...final.replicas]));
  }
  for (const { group, partition, offset, committedBefore } of history.sightings) {
    if (offset < committedBefore)
      report(
        'committed offset goes back',
        `${partition}: group ${group} went from ${committedBefore} to ${offset}`,
      );
  }
  return violations;
}

function checkSends(sends: History['sends'], log: Seen[], report: Report) {
  const stored = new Map<string, number>();
  for (const { offset, value } of log) {
    if (stored.has(value)) report('duplicate', `${value} is at ${stored.get(value)} and at ${offset}`);
    else stored.set(value, offset);
  }
  const latest = new Map<string, number>();
  for (const { writer, value, outcome } of sends) {
    if (typeof outcome !== 'number') continue;
    if (stored.get(value) !== outcome)
      report(
        'lost write',
        `${value} was acknowledged at ${outcome}, and is at ${stored.get(value) ?? 'no offset'}`,
      );
    const previous = latest.get(writer) ?? -1;
    if (outcome <= previous)
      report('reordered sends', `${value} is at ${outcome}, and the send before it at ${previous}`);
    latest.set(writer, outcome);
  }
}

function checkValues(sends: History['sends'], reads: Seen[][], report: Report) {
  const outcomes = new Map(sends.map(({ value, outcome }) => [value, outcome]));
  const values = new Map<number, string>();
  const see = (offset: number, value: string) => {
    const other = values.get(offset) ?? value;
    if (other !== value) report('one offset with two values', `${offset} held ${other} and ${value}`);
    values.set(offset, other);
  };
  for (const records of reads) {
    for (const { offset, value } of records) {
      see(offset, value);
      if (!outcomes.has(value)) report('read of a value never sent', `${value} at ${offset}`);
      else if (outcomes.get(value) === 'refused') report('read of a refused write', `${value} at ${offset}`);
    }
  }
  for (const { value, outcome } of sends) if (typeof outcome === 'number') see(outcome, value);
}

function checkPolls(polls: History['polls'], log: Seen[], report: Report) {
  // Places in the log, since offsets may have gaps.
  const places = new Map(log.map(({ offset }, place) => [offset, place]));
  const lastOffsets = new Map<string, number>();
  const delivered = new Map<string, Set<number>>();
  for (const { reader, records, group, committedBefore } of polls) {
    const first = records[0].offset;
    if (!lastOffsets.has(reader) && first < committedBefore)
      report(
        'poll goes back',
        `${reader} began at ${first}, after its group had committed ${committedBefore}`,
      );
    if (group !== undefined && !delivered.has(group)) delivered.set(group, new Set());
    for (const { offset, value } of records) {
      const last = lastOffsets.get(reader);
      const place = places.get(offset);
      if (place === undefined) report('lost write', `${value} was read at ${offset}, and is gone`);
      else if (last !== undefined && offset <= last)
        report('poll goes back', `${reader} got ${offset} after ${last}`);
      else if (last !== undefined && place - (places.get(last) ?? place) > 1)
        report('poll skips', `${reader} got ${offset} after ${last}`);
      lastOffsets.set(reader, offset);
      delivered.get(group)?.add(offset);
    }
  }
  for (const [group, offsets] of delivered) {
    const reached = log.findLastIndex(({ offset }) => offsets.has(offset));
    const skipped = log.find(({ offset }, place) => place < reached && !offsets.has(offset));
    if (skipped) report('poll skips', `no member of ${group} got ${skipped.offset}`);
  }
}
