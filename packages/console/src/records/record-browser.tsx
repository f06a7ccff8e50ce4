import type { PartitionDescription, TopicDescription } from '@highwater/protocol/http';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { readerOf } from '../api/endpoints.ts';
import { count, plural, sum } from '../format.ts';
import { usePolled } from '../state/polled.ts';
import { Badge, Button, Card, type Status } from '../ui/basics.tsx';
import { Empty, Failure, Loaded, Loading, Notice } from '../ui/states.tsx';
import { Pager } from '../ui/table.tsx';
import { type Positions, readPage } from './read-page.ts';
import type { Preview } from './record.ts';
import { RecordDetail } from './record-detail.tsx';
import { RecordTable } from './record-table.tsx';
import { type Seek, SeekForm } from './seek-form.tsx';
import { TAIL_RECORDS, type Tail, useTail } from './use-tail.ts';

/** The limit exists because each partition takes requests of its own. */
const MAX_MERGED_PARTITIONS = 32;

const TAIL_STATUS = {
  connecting: { tone: 'warn', label: 'Connecting' },
  live: { tone: 'good', label: 'Live' },
  skipping: { tone: 'warn', label: 'Live, skipping' },
  failed: { tone: 'bad', label: 'Stopped' },
} as const satisfies Record<Tail['state'], Status>;

interface ViewProps {
  topic: TopicDescription;
  seek: Seek;
  /** Whether a record is open, so that the list behind it should stay as it is. */
  frozen: boolean;
  onOpen(record: Preview): void;
  onRestart(): void;
}

export function RecordBrowser({ topic }: { topic: TopicDescription }): VNode {
  const [{ seek, round }, setView] = useState<{ seek: Seek; round: number }>({
    seek: { from: 'tail' },
    round: 0,
  });
  const [opened, open] = useState<Preview>();
  const show = (next: Seek): void => setView({ seek: next, round: round + 1 });
  const View = seek.from === 'tail' ? TailView : PagesView;
  return (
    <Card>
      <SeekForm partitionCount={topic.partitions.length} onSeek={show} />
      <View
        key={round}
        topic={topic}
        seek={seek}
        frozen={opened !== undefined}
        onOpen={open}
        onRestart={() => show(seek)}
      />
      {opened && <RecordDetail topic={topic} preview={opened} onClose={() => open(undefined)} />}
    </Card>
  );
}

function TailView({ topic, seek, frozen, onOpen, onRestart }: ViewProps): VNode {
  const [paused, setPaused] = useState(false);
  const { records, state, error, faults } = useTail({
    topic,
    partition: seek.partition,
    paused: paused || frozen,
    readNewest: (signal) => readPage(readerOf(topic, signal), positionsOf(topic, seek), true),
  });
  if (error && state === 'failed') return <Failure error={error} what="these records" retry={onRestart} />;
  return (
    <>
      <div class="strip">
        <Badge {...(paused || frozen ? { label: 'Paused' } : TAIL_STATUS[state])} />
        <span class="muted">
          {state === 'skipping'
            ? 'Records come faster than a page can show them, so these are samples.'
            : (error?.message ?? `The newest first, up to ${TAIL_RECORDS}.`)}
        </span>
        <Button icon={paused ? 'play' : 'pause'} onClick={() => setPaused(!paused)}>
          {paused ? 'Resume' : 'Pause'}
        </Button>
      </div>
      <Omissions topic={topic} seek={seek} faults={faults} />
      {!records && <Loading />}
      {records?.length === 0 && (
        <Empty title="No records yet">Each one appears here as soon as it is committed.</Empty>
      )}
      {records && records.length > 0 && <RecordTable records={records} onOpen={onOpen} />}
    </>
  );
}

function PagesView({ topic, seek, onOpen }: ViewProps): VNode {
  const [pageStarts, setPageStarts] = useState<readonly Positions[]>([]);
  const backward = seek.from === 'latest';
  const page = usePolled(
    (signal) => readPage(readerOf(topic, signal), pageStarts.at(-1) ?? positionsOf(topic, seek), backward),
    { everyMs: null, key: pageStarts },
  );
  const next = page.data?.next;
  return (
    <>
      <Pager
        onPrevious={pageStarts.length > 0 ? () => setPageStarts(pageStarts.slice(0, -1)) : undefined}
        onNext={next && (() => setPageStarts([...pageStarts, next]))}
      >
        Page {count(pageStarts.length + 1)}, {backward ? 'newest' : 'oldest'} first
      </Pager>
      <Omissions topic={topic} seek={seek} faults={page.data?.faults} />
      <Loaded from={page} what="these records">
        {({ records }) =>
          records.length > 0 ? (
            <RecordTable records={records} onOpen={onOpen} />
          ) : (
            <Empty title="No records here">
              {next
                ? 'These offsets hold none. The next page goes on looking.'
                : 'The log has none from there on.'}
            </Empty>
          )
        }
      </Loaded>
    </>
  );
}

function Omissions({
  topic,
  seek,
  faults = [],
}: Pick<ViewProps, 'topic' | 'seek'> & Pick<Tail, 'faults'>): VNode {
  const merged = seek.partition === undefined ? topic.partitions : [];
  const unread = sum(merged, (one) => Number(!isReadable(one)));
  const filled = merged.filter(hasRecords).length;
  return (
    <>
      {filled > MAX_MERGED_PARTITIONS && (
        <Notice tone="info">
          {seek.from === 'tail' ? 'New records come from every partition. Earlier ones' : 'These records'}{' '}
          come from the first {MAX_MERGED_PARTITIONS} of the {count(filled)} partitions that have any. Give a
          partition to see another.
        </Notice>
      )}
      {unread > 0 && (
        <Notice tone="warn">Left out: {plural(unread, 'partition')} with no leader that answers.</Notice>
      )}
      {faults.length > 0 && (
        <Notice tone="warn">
          {plural(faults.length, 'partition')} could not be read. {faults[0]}
        </Notice>
      )}
    </>
  );
}

function isReadable({ highWatermark }: PartitionDescription): boolean {
  return highWatermark !== null;
}

function hasRecords({ startOffset, highWatermark }: PartitionDescription): boolean {
  return (highWatermark ?? 0) > (startOffset ?? 0);
}

function positionsOf({ partitions }: TopicDescription, { partition, from }: Seek): Positions {
  const position = from === 'tail' ? 'latest' : from;
  if (partition !== undefined) return new Map([[partition, position]]);
  // Partitions that seem empty are read too if there is room, since the description may be seconds old.
  const chosen = partitions.filter(isReadable).sort((a, b) => Number(hasRecords(b)) - Number(hasRecords(a)));
  return new Map(chosen.slice(0, MAX_MERGED_PARTITIONS).map((one) => [one.partition, position]));
}
