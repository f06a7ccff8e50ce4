// A windowed join of two streams. Both sides pass through one repartition topic, so one task gets all of a key's
// records, however the input topics are partitioned. Each record waits in the changelog under two keys:
// - `<side>:<key>:<time>:<offset>` has its headers and its repartitioned value. Its partners are one range of these.
// - `expiry:<side>:<time>:<offset>` has its key, and whether it still lacks a result. The expired are one range of these.
// While a record's pairs are spread over several transactions, the key `resume` has its offset and its next partner.
import type { RecordHeader } from '@highwater/client';
import { invalidConfig, type WireRecord } from '@highwater/client/internal';
import { checkDuration, checkOptions } from './checks.ts';
import { expiryFailure } from './errors.ts';
import { Flow } from './flow.ts';
import { readHeaders } from './headers.ts';
import type { Scope, StateStore, Step } from './plan.ts';
import { type Envelope, foreignRecord, openEnvelope, writeRepartition } from './repartition.ts';
import { keyPart, rangeBefore, sortableTime, TIME_DIGITS, timeRange } from './state-keys.ts';
import { streamTimeOf } from './stream-time.ts';
import { checkMaxIdle, type Expiry, operatorSource, type Timer } from './timer.ts';
import { inSpan } from './traces.ts';
import type { RecordInfo, StreamJoinOptions } from './types.ts';

export type JoinKind = 'join' | 'leftJoin' | 'outerJoin';
type Joiner = (left: unknown, right: unknown, record: RecordInfo) => unknown;

interface Side {
  /** Marks the side's records in the repartition topic and in the changelog. */
  readonly tag: 'L' | 'R';
  /** The side's number among the timer's inputs. */
  readonly input: 0 | 1;
  /** How long before and after a record of this side its partners may be. */
  readonly beforeMs: number;
  readonly afterMs: number;
  readonly emitsUnmatched: boolean;
}

interface Waiting extends Envelope<unknown> {
  readonly headers: readonly RecordHeader[];
}

/** The first character of an `expiry:` entry's value, which the record's key follows as JSON. */
const [UNMATCHED, SETTLED] = ['0', '1'];
const EXPIRY = 'expiry:';
const RESUME = 'resume';
/** The length of `<time>:<offset>`, which ends both keys of a record. */
const ID_LENGTH = 2 * TIME_DIGITS + 1;

/** Adds the join to the topology, and returns the node that gets its results. */
export function joinStreams<Result>(
  kind: JoinKind,
  flows: readonly [left: Flow<unknown>, right: Flow<unknown>],
  joiner: Joiner,
  options: StreamJoinOptions,
): Flow<Result> {
  const { name, beforeMs, afterMs, graceMs, maxIdleMs } = checkJoinOptions(kind, options);
  const { plan } = flows[0];
  const [changelog, topic] = [plan.internalTopic(name, 'changelog'), plan.internalTopic(name, 'repartition')];
  const sides: [Side, Side] = [
    { tag: 'L', input: 0, beforeMs, afterMs, emitsUnmatched: kind !== 'join' },
    { tag: 'R', input: 1, beforeMs: afterMs, afterMs: beforeMs, emitsUnmatched: kind === 'outerJoin' },
  ];
  for (const { tag, input } of sides) {
    const write = writeRepartition(topic, tag);
    flows[input].add((value, record, scope, { json }) => {
      // A joiner could not tell a tombstone from a missing partner.
      if (value === null) scope.countDropped(name);
      else write(value, record, scope, { json });
    });
  }

  const join = new StreamJoin({ name, topic, changelog, sides, joiner }, (...result) =>
    joined.emit(...result),
  );
  const inputs = flows.map(({ traits }) => traits.timeSources);
  const source = operatorSource(changelog, inputs.flat(), kind !== 'join');
  const joined: Flow<unknown> = Flow.reading<unknown>(
    plan,
    topic,
    () => (wire, scope) => join.process(wire, scope),
    { isRekeyed: false, hasDecodedKeys: false, isText: false, timeSources: [source] },
    flows.flatMap(({ subTopologies }) => subTopologies),
  );
  // A record expires by the other side's time, since that is the side from which a partner could still come.
  const expiredBeforeMs = ({ input, afterMs }: Side, closedMs: readonly number[]): number =>
    (closedMs[1 - input] as number) - afterMs;
  const timer: Timer = {
    inputs,
    graceMs,
    maxIdleMs,
    expiredRanges: (closedMs) =>
      sides.map((side) => rangeBefore(`${EXPIRY}${side.tag}:`, expiredBeforeMs(side, closedMs))),
    expiry: (key, store) => join.expiry(key, store),
    results: {
      source,
      earliestMs: (closedMs) =>
        Math.min(
          ...closedMs,
          ...sides.filter((side) => side.emitsUnmatched).map((side) => expiredBeforeMs(side, closedMs)),
        ),
    },
  };
  const definition = `${kind} from ${beforeMs} ms before to ${afterMs} ms after`;
  plan.addOperator(joined.subTopology, { name, changelog, definition, isRepartitioned: true, timer });
  plan.joinNames.add(name);
  return joined as Flow<Result>;
}

function checkJoinOptions(kind: JoinKind, options: StreamJoinOptions | undefined) {
  if (options === undefined)
    throw invalidConfig(`A ${kind} of two streams needs options, such as { name, withinMs, graceMs }.`);
  checkOptions(kind, options, {
    name: true,
    withinMs: true,
    beforeMs: true,
    afterMs: true,
    graceMs: true,
    maxIdleMs: true,
  });
  const { name, withinMs, graceMs } = options;
  if ((withinMs === undefined) === (options.beforeMs === undefined && options.afterMs === undefined))
    throw invalidConfig(`Give ${kind} either withinMs, or beforeMs and afterMs.`);
  if (withinMs !== undefined) checkDuration('withinMs', withinMs, 0);
  const { beforeMs = withinMs ?? 0, afterMs = withinMs ?? 0 } = options;
  for (const [option, value] of Object.entries({ beforeMs, afterMs, graceMs }))
    checkDuration(option, value, 0);
  // An inner join has no result to hold back, so by default it waits out any silence.
  const { maxIdleMs = kind === 'join' ? Number.POSITIVE_INFINITY : undefined } = options;
  return { name, beforeMs, afterMs, graceMs, maxIdleMs: checkMaxIdle(maxIdleMs, graceMs) };
}

interface JoinSettings {
  readonly name: string;
  /** The repartition topic. */
  readonly topic: string;
  readonly changelog: string;
  readonly sides: readonly [Side, Side];
  readonly joiner: Joiner;
}

class StreamJoin {
  readonly #settings: JoinSettings;
  readonly #next: Step<unknown>;

  constructor(settings: JoinSettings, next: Step<unknown>) {
    this.#settings = settings;
    this.#next = next;
  }

  /** Pairs a record with the other side's waiting records, and lets it wait for more. */
  process(wire: WireRecord, scope: Scope): void {
    const { name, changelog, sides } = this.#settings;
    const side = sides.find(({ tag }) => wire.value?.startsWith(tag));
    if (!side || wire.keyFormat === 'base64') throw foreignRecord();
    const stored = `${JSON.stringify(wire.headers)}\n${(wire.value as string).slice(1)}`;
    const arrived = readWaiting(stored);
    const [{ key }, { timestamp, origin }] = [wire, arrived];
    scope.origin = origin;
    if (key === null) {
      this.#leaveUnmatched(side, null, arrived, scope);
      return;
    }

    const store = scope.state(changelog);
    const [other, part] = [sides[1 - side.input] as Side, keyPart(key)];
    const [from, to] = timeRange(
      `${other.tag}:${part}:`,
      timestamp - side.beforeMs,
      timestamp + side.afterMs,
    );
    const resumeAt = takeResumeKey(store, wire.offset);
    let isMatched = resumeAt !== undefined;
    for (const partnerKey of store.keys(resumeAt ?? from, to)) {
      // No partner can arrive during a pause, since the task's later records wait behind this one.
      if (scope.pauseIfLarge()) {
        store.set(RESUME, JSON.stringify([wire.offset, partnerKey]));
        return;
      }
      // Each pair gets values of its own, so a joiner that changes one does not show which side came last.
      const own = isMatched ? readWaiting(stored) : arrived;
      const partner = readWaiting(store.get(partnerKey) as string);
      if (side.tag === 'L') this.#emit(key, own, partner, scope);
      else this.#emit(key, partner, own, scope);
      isMatched = true;
      const expiryKey = `${EXPIRY}${other.tag}:${partnerKey.slice(-ID_LENGTH)}`;
      if (store.get(expiryKey)?.startsWith(UNMATCHED)) store.set(expiryKey, SETTLED + JSON.stringify(key));
    }

    // A late record's partner may have expired, so a null result for it could be false.
    const isLate = timestamp < streamTimeOf(store, side.input).closedMs;
    if (isLate) scope.reportLate({ aggregation: name, ...origin, key, timestamp, missedWindows: 1 });
    const id = `${sortableTime(timestamp)}:${String(wire.offset).padStart(TIME_DIGITS, '0')}`;
    store.set(`${side.tag}:${part}:${id}`, stored);
    store.set(
      `${EXPIRY}${side.tag}:${id}`,
      (isMatched || isLate ? SETTLED : UNMATCHED) + JSON.stringify(key),
    );
  }

  /** An unmatched record gets its result only now, when no partner can come (KIP-633). */
  expiry(expiryKey: string, store: StateStore): Expiry {
    const { name, sides } = this.#settings;
    const side = sides.find(({ tag }) => expiryKey.startsWith(tag, EXPIRY.length)) as Side;
    const note = store.get(expiryKey) as string;
    const key: string = JSON.parse(note.slice(UNMATCHED.length));
    const recordKey = `${side.tag}:${keyPart(key)}:${expiryKey.slice(-ID_LENGTH)}`;
    const stored = note.startsWith(UNMATCHED) ? store.get(recordKey) : undefined;
    return {
      keys: [expiryKey, recordKey],
      emit: (scope) => {
        if (stored === undefined) return;
        if (side.emitsUnmatched) this.#leaveUnmatched(side, key, readWaiting(stored), scope);
        else scope.countDropped(name);
      },
      failure: (cause) => {
        const waiting = readWaiting(stored ?? (store.get(recordKey) as string));
        return expiryFailure({ ...waiting.origin, ...waiting, key }, cause);
      },
    };
  }

  #leaveUnmatched(side: Side, key: string | null, waiting: Waiting, scope: Scope): void {
    scope.origin = waiting.origin;
    if (!side.emitsUnmatched) scope.countDropped(this.#settings.name);
    else if (side.tag === 'L') this.#emit(key, waiting, undefined, scope);
    else this.#emit(key, undefined, waiting, scope);
  }

  /** A result has the left record's headers and trace, if it has a left record, and the later of the event times. */
  #emit(key: string | null, left: Waiting | undefined, right: Waiting | undefined, scope: Scope): void {
    const main = (left ?? right) as Waiting;
    const timestamp = Math.max(main.timestamp, (right ?? main).timestamp);
    const emit = (headers: readonly RecordHeader[]): void => {
      const record = { key, timestamp, headers };
      const result = this.#settings.joiner(left ? left.value : null, right ? right.value : null, record);
      const json = [left, right].find((side) => side && Object.is(side.value, result))?.json;
      this.#next(result, record, scope, { json });
    };
    const place = { topic: this.#settings.topic, partition: scope.partition, offset: -1 };
    inSpan(scope, place, main.headers, emit, left && right?.headers);
  }
}

/** Gives the partner at which the record paused, if it did. The note may be left from a record that was skipped. */
function takeResumeKey(store: StateStore, offset: number): string | undefined {
  const note = store.get(RESUME);
  if (note === undefined) return undefined;
  store.delete(RESUME);
  const [pausedOffset, partnerKey]: [number, string] = JSON.parse(note);
  return pausedOffset === offset ? partnerKey : undefined;
}

function readWaiting(stored: string): Waiting {
  const lineEnd = stored.indexOf('\n');
  const headers = readHeaders({ headers: JSON.parse(stored.slice(0, lineEnd)) });
  return { ...openEnvelope(stored.slice(lineEnd + 1)), headers };
}
