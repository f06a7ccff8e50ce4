import type { MoveDescription, PartitionDescription } from '@highwater/protocol/http';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { brokerNames, count, joinFacts } from '../format.ts';
import { partitionStatus } from '../health/status.ts';
import { copiedOf } from '../overview/moves.tsx';
import { useCluster } from '../shell/cluster.tsx';
import { Badge, Button, Card, Choice, Search } from '../ui/basics.tsx';
import { Empty } from '../ui/states.tsx';
import { PAGE_ROWS, usePage } from '../ui/table.tsx';
import { Election } from './election.tsx';
import { PartitionMap } from './partition-map.tsx';
import { Replica } from './replica.tsx';
import type { TopicProps } from './topic-page.tsx';

export function Partitions({ topic, onChange }: TopicProps): VNode {
  const { partitions } = topic;
  const moves = useCluster().moves.data?.filter((move) => move.topic === topic.name);
  const [show, setShow] = useState<'all' | 'unsettled'>('all');
  const [search, setSearch] = useState('');
  const [electing, setElecting] = useState<PartitionDescription>();
  const unsettled = partitions.filter((one) => partitionStatus(one).tone !== 'good');
  const wanted = search.trim();
  const listed = show === 'all' ? partitions : unsettled;
  const found = wanted ? partitions.filter(({ partition }) => `${partition}` === wanted) : listed;
  const { rows, pager } = usePage(found, `${show} ${wanted}`);
  const many = partitions.length > PAGE_ROWS;

  const tools = (
    <>
      {many && <Search label="Partition number" value={search} onChange={setSearch} />}
      <Choice
        label="Show"
        value={show}
        onChange={(value) => {
          setShow(value);
          setSearch('');
        }}
        options={{ all: 'All', unsettled: `Not in sync (${count(unsettled.length)})` }}
      />
    </>
  );
  return (
    <Card title="Partitions" tools={tools}>
      {many && <PartitionMap partitions={partitions} onPick={(partition) => setSearch(`${partition}`)} />}
      {found.length === 0 && (
        <Empty
          icon={wanted ? 'search' : 'good'}
          title={wanted ? 'No such partition' : 'Every partition is in sync'}
        >
          {wanted && `They are numbered from 0 to ${partitions.length - 1}.`}
        </Empty>
      )}
      {rows.map((one) => (
        <Partition
          key={one.partition}
          described={one}
          progress={moves?.find(({ partition }) => partition === one.partition)}
          onElect={() => setElecting(one)}
        />
      ))}
      {pager}
      <footer class="key muted">
        <span>
          <i class="key-committed" /> Committed: below the high watermark (HW)
        </span>
        <span>
          <i class="key-written" /> Written: up to the log end offset (LEO)
        </span>
        <span>
          <i /> Yet to be copied
        </span>
      </footer>
      {electing && (
        <Election
          topic={topic}
          described={electing}
          onChange={onChange}
          onClose={() => setElecting(undefined)}
        />
      )}
    </Card>
  );
}

interface PartitionProps {
  described: PartitionDescription;
  /** The progress of the partition's move, if the user may list moves. */
  progress: MoveDescription | undefined;
  onElect(): void;
}

function Partition({ described, progress, onElect }: PartitionProps): VNode {
  const { partition, leader, replicas, isr, offline, move, highWatermark, lastStableOffset } = described;
  const [preferred] = replicas;
  const displaced = leader !== null && leader !== preferred && isr.some((id) => id === preferred) && !move;
  return (
    <article class="partition" aria-label={`Partition ${partition}`}>
      <header>
        <div class="row">
          <h3>Partition {partition}</h3>
          <Badge {...partitionStatus(described)} />
        </div>
        <p class="muted">
          <span>
            HW <strong>{count(highWatermark)}</strong>
          </span>
          <span>
            ISR <strong>{isr.join(', ') || 'empty'}</strong>
          </span>
        </p>
        <p class="muted">
          <span>Start {count(described.startOffset)}</span>
          <span>Epoch {count(described.leaderEpoch)}</span>
        </p>
      </header>
      <div>
        <ul class="replicas">
          {described.replicaStates.map((replica) => (
            <Replica key={replica.broker} replica={replica} of={described} />
          ))}
        </ul>
        {offline && (
          <p class="remark bad">
            {offline.reason}
            <Button onClick={onElect}>Force an election…</Button>
          </p>
        )}
        {described.writesBlocked && <p class="remark bad">{described.writesBlocked}</p>}
        {move && (
          <p class={`remark ${progress?.blocked ? 'warn' : 'info'}`}>
            {joinFacts([
              `Moving to ${brokerNames(move.target)}`,
              progress && copiedOf(progress),
              progress?.blocked ?? progress?.phase,
            ])}
          </p>
        )}
        {displaced && (
          <p class="remark muted">
            Broker {preferred} is the preferred leader.
            <Button kind="quiet" onClick={onElect}>
              Elect it…
            </Button>
          </p>
        )}
        {lastStableOffset !== highWatermark && (
          <p class="remark muted">An open transaction holds readers at offset {count(lastStableOffset)}.</p>
        )}
        {described.uncleanLeaderEpoch !== undefined && (
          <p class="remark muted">
            Epoch {count(described.uncleanLeaderEpoch)} began with an unclean election, which may have lost
            records.
          </p>
        )}
      </div>
    </article>
  );
}
