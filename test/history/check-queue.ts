import type { DeadLetter, Delivery, Job, Place, QueueHistory, QueueSettings } from './queue-history.ts';
import { dueAgainMs, endingsOf, expiryMs, isConfirmed, isFatal, unlockedMs } from './queue-locks.ts';

export type QueueViolationKind =
  | 'lost job'
  | 'wrong job'
  | 'delivered after acceptance'
  | 'delivered early'
  | 'two live locks'
  | 'lock lost early'
  | 'wrong attempt'
  | 'key out of order'
  | 'bad receipt honoured'
  | 'missing dead letter'
  | 'extra dead letter'
  | 'back from the dead'
  | 'wrong count of dead';

export interface QueueViolation {
  kind: QueueViolationKind;
  detail: string;
}

/** A queue once it says that nothing is waiting, delayed or locked. */
export interface FinalQueue {
  /** All that the queue has written to its dead-letter topic. */
  deadLetters: DeadLetter[];
  /** Its own count of the dead letters that have not been sent back. */
  dead: number;
}

/** Clocks count whole milliseconds, and a broker may time a lock on another clock than a delay. */
const CLOCK_ERROR_MS = 3;

/** All that is known of one job in one queue. */
interface Story {
  job: Job;
  offset: number;
  /** In the order in which their replies came. */
  deliveries: Delivery[];
  letters: DeadLetter[];
  settings: QueueSettings;
  /** Until then, no job can have come back from the dead letters. */
  firstRedriveMs: number;
}

type Report = (kind: QueueViolationKind, detail: string) => void;

const isBefore = (timeMs: number, boundMs: number) => timeMs + CLOCK_ERROR_MS < boundMs;
const dueMs = ({ sentMs, deliverAtMs = 0 }: Job) => Math.max(sentMs, deliverAtMs);
const hasExpired = ({ cause }: DeadLetter) => cause === 'lock-expired';
const isAccepted = (delivery: Delivery) =>
  endingsOf(delivery).some((ending) => ending.kind === 'accept' && isConfirmed(ending));
const mayBeAccepted = (delivery: Delivery) => endingsOf(delivery).some(({ kind }) => kind === 'accept');

/**
 * A receive whose reply was lost takes a lock and an attempt that no worker sees. So attempts may skip, and a job may
 * die of expired locks without any delivery.
 */
export function checkQueue(jobs: readonly Job[], history: QueueHistory, final: FinalQueue): QueueViolation[] {
  const violations: QueueViolation[] = [];
  const report: Report = (kind, detail) =>
    void violations.push({ kind, detail: `${history.settings.name}: ${detail}` });
  const stories = gatherStories(jobs, history, final, report);
  const dead = { least: 0, most: 0 };
  for (const story of stories) {
    const { value, partition } = story.job;
    const reportHere: Report = (kind, detail) =>
      report(kind, `${value} at ${partition}/${story.offset} ${detail}`);
    for (const delivery of story.deliveries) checkDelivery(story, delivery, reportHere);
    checkLetters(story, history.redrivesMs.length, reportHere);
    const { last, returns } = checkSequence(story, reportHere);
    const mayBeDead = story.letters.length > returns && !(last && isAccepted(last));
    if (mayBeDead) dead.most++;
    if (last && mayBeAccepted(last)) continue;
    if (mayBeDead) dead.least++;
    else reportHere('lost job', `is neither accepted nor dead, after ${story.deliveries.length} deliveries`);
  }
  if (final.dead < dead.least || final.dead > dead.most)
    report('wrong count of dead', `it counts ${final.dead}, and ${dead.least} to ${dead.most} jobs are dead`);
  for (const { receipt } of history.forgeries.filter(isConfirmed))
    report('bad receipt honoured', `it never gave out ${receipt}`);
  if (history.settings.orderByKey) checkKeys(stories, report);
  return violations;
}

/** A job whose write had an unknown outcome counts once the queue has shown it. */
function gatherStories(jobs: readonly Job[], history: QueueHistory, final: FinalQueue, report: Report) {
  const { settings, redrivesMs } = history;
  const firstRedriveMs = Math.min(...redrivesMs);
  const stories = new Map<string, Story>();
  for (const job of jobs) {
    const offset = typeof job.outcome === 'number' ? job.outcome : undefined;
    if (job.outcome !== 'refused')
      stories.set(job.value, { job, offset, deliveries: [], letters: [], settings, firstRedriveMs });
  }
  function storyOf({ value, partition, offset }: Place & { value: string }) {
    const story = stories.get(value);
    if (story) story.offset ??= offset;
    if (story?.offset !== offset || story.job.partition !== partition)
      report('wrong job', `${value} was not stored at ${partition}/${offset}`);
    return story;
  }
  for (const delivery of history.deliveries) storyOf(delivery)?.deliveries.push(delivery);
  for (const letter of final.deadLetters) storyOf(letter)?.letters.push(letter);
  return [...stories.values()].filter(({ offset }) => offset !== undefined);
}

function checkDelivery({ job, settings }: Story, delivery: Delivery, report: Report) {
  const { attempt, endedMs, settlements } = delivery;
  if (!(attempt >= 1 && attempt <= settings.maxAttempts))
    report('wrong attempt', `came as attempt ${attempt}`);
  if (isBefore(endedMs, dueMs(job)))
    report('delivered early', `came ${dueMs(job) - endedMs} ms before its time`);
  const endings = endingsOf(delivery);
  for (const ending of endings.filter(isConfirmed)) {
    const isLate = (other) => other.kind !== 'extend' || other.beganMs > ending.endedMs;
    if (settlements.some((other) => other !== ending && isConfirmed(other) && isLate(other)))
      report('bad receipt honoured', `was settled again after the ${ending.kind} of attempt ${attempt}`);
  }
  for (const { kind, outcome, beganMs, endedMs: refusedMs } of settlements) {
    if (outcome === undefined || outcome === 'confirmed') continue;
    // The refusal may have been decided at any time while the request was under way.
    const heldUntilMs = Math.min(expiryMs(delivery, beganMs), expiryMs(delivery, refusedMs));
    const isLive = isBefore(refusedMs, heldUntilMs) && endings.every((ending) => ending.beganMs > refusedMs);
    if (isLive || outcome === 'INVALID_RECEIPT')
      report('lock lost early', `had the ${kind} of attempt ${attempt} refused with ${outcome}`);
  }
}

function checkLetters({ deliveries, letters, settings }: Story, redrives: number, report: Report) {
  const unexplained = new Set(letters.filter((letter) => !hasExpired(letter)));
  for (const delivery of deliveries) {
    const fatal = endingsOf(delivery).filter((ending) => isFatal(ending, delivery, settings));
    const letter = [...unexplained].find(
      ({ cause, reason, attempts }) =>
        attempts === delivery.attempt &&
        fatal.some(
          (ending) => ending.reason === reason && (ending.kind === 'reject') === (cause === 'rejected'),
        ),
    );
    unexplained.delete(letter);
    if (!letter && fatal.some(isConfirmed))
      report('missing dead letter', `died on attempt ${delivery.attempt}`);
  }
  for (const { cause, reason, attempts } of unexplained)
    report('extra dead letter', `has one for no death: ${cause} on attempt ${attempts}, "${reason}"`);
  const expired = letters.filter(hasExpired);
  for (const { attempts } of expired)
    if (attempts !== settings.maxAttempts) report('wrong attempt', `died when attempt ${attempts} expired`);
  // A job dies at most once before the first redrive, and an accepted job must have come back after each death.
  const deaths = redrives + (deliveries.some(isAccepted) ? 0 : 1);
  if ((redrives === 0 ? letters : expired).length > deaths)
    report('extra dead letter', `has ${letters.length} after ${redrives} redrives`);
}

/** Whether the job must have died and been sent back between the two. */
const isReturn = (previous: Delivery, next: Delivery) =>
  next.attempt <= previous.attempt ||
  endingsOf(previous).some((ending) => ending.kind === 'reject' && isConfirmed(ending));

/** `returns` counts the job's returns from the dead letters before `previous`. */
function whyNotNext(
  story: Story,
  previous: Delivery,
  next: Delivery,
  returns: number,
): QueueViolation | undefined {
  const fault = (kind: QueueViolationKind, what: string) => ({
    kind,
    detail: `came as attempt ${next.attempt} after attempt ${previous.attempt}, ${what}`,
  });
  if (isAccepted(previous)) return fault('delivered after acceptance', 'which was accepted');
  if (isBefore(next.endedMs, unlockedMs(previous)))
    return fault('two live locks', `whose lock had ${unlockedMs(previous) - next.endedMs} ms left`);
  const waitMs = dueAgainMs(previous, story.settings);
  if (isBefore(next.endedMs, waitMs)) return fault('delivered early', `${waitMs - next.endedMs} ms too soon`);
  if (!isReturn(previous, next)) return undefined;
  if (story.letters.length === 0) return fault('wrong attempt', 'and has no dead letter');
  if (next.endedMs < story.firstRedriveMs) return fault('back from the dead', 'before any redrive');
  if (returns >= story.letters.length) return fault('back from the dead', 'more often than it died');
}

/**
 * Receives that overlap may have taken their locks in either order. So this looks for an order in which each delivery
 * may follow the one before. If there is none, it reports what is wrong with the order of the replies.
 */
function checkSequence(story: Story, report: Report) {
  type End = { last: Delivery | undefined; returns: number };
  const after = ({ last, returns }: End, next: Delivery): End => ({
    last: next,
    returns: returns + (last && isReturn(last, next) ? 1 : 0),
  });
  function* endsOfSoundOrders(end: End, left: Delivery[]): Generator<End> {
    if (left.length === 0) yield end;
    for (const next of left) {
      if (next.beganMs > left[0].endedMs) continue;
      if (end.last && whyNotNext(story, end.last, next, end.returns)) continue;
      yield* endsOfSoundOrders(
        after(end, next),
        left.filter((other) => other !== next),
      );
    }
  }
  let end: End = { last: undefined, returns: 0 };
  const sound = [...endsOfSoundOrders(end, story.deliveries)];
  const isFinished = ({ last, returns }: End) =>
    story.letters.length > returns || (last && mayBeAccepted(last));
  if (sound.length > 0)
    return sound.find(({ last }) => last && mayBeAccepted(last)) ?? sound.find(isFinished) ?? sound[0];
  for (const next of story.deliveries) {
    const fault = end.last && whyNotNext(story, end.last, next, end.returns);
    if (fault) report(fault.kind, fault.detail);
    end = after(end, next);
  }
  return { ...end, last: story.deliveries.find(isAccepted) ?? end.last };
}

/** The earliest time at which the job may have been accepted, or may have died for the first time. */
function finishedMs({ job, deliveries, letters, settings, firstRedriveMs }: Story) {
  const timesMs = deliveries.flatMap((delivery) =>
    endingsOf(delivery)
      .filter((ending) => ending.kind === 'accept' || isFatal(ending, delivery, settings))
      .map(({ beganMs }) => beganMs),
  );
  const beforeDeath = deliveries.filter(({ endedMs }) => endedMs < firstRedriveMs);
  if (letters.some(hasExpired)) timesMs.push(Math.max(dueMs(job), ...beforeDeath.map(unlockedMs)));
  return Math.min(...timesMs);
}

/** A job that was sent back is out of its key's order, but still must not run beside another job of the key. */
function checkKeys(stories: Story[], report: Report) {
  const lines = new Map<string, { finishedMs: number; value: string; deliveries: Delivery[] }>();
  for (const story of stories.toSorted((a, b) => a.offset - b.offset)) {
    const { key, partition, value } = story.job;
    if (key === null) continue;
    const name = `${partition}/${key}`;
    const line = lines.get(name) ?? { finishedMs: 0, value, deliveries: [] };
    lines.set(name, line);
    if (story.deliveries.some(({ endedMs }) => isBefore(endedMs, line.finishedMs)))
      report('key out of order', `${value} of key ${name} came before ${line.value} was finished`);
    else line.deliveries.push(...story.deliveries);
    if (finishedMs(story) > line.finishedMs) Object.assign(line, { finishedMs: finishedMs(story), value });
  }
  for (const [name, { deliveries }] of lines) {
    let holder: Delivery | undefined;
    for (const next of deliveries.sort((a, b) => a.endedMs - b.endedMs)) {
      const isShared = holder && holder.value !== next.value && isBefore(next.endedMs, unlockedMs(holder));
      if (isShared && isBefore(holder.endedMs, unlockedMs(next)))
        report('key out of order', `${next.value} and ${holder.value} of key ${name} were locked at once`);
      if (!holder || unlockedMs(next) > unlockedMs(holder)) holder = next;
    }
  }
}
