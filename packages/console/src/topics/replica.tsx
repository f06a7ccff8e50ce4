import type { PartitionDescription, ReplicaDescription } from '@highwater/protocol/http';
import type { VNode } from 'preact';
import { count } from '../format.ts';
import type { Status } from '../ui/basics.tsx';
import { Icon } from '../ui/icon.tsx';

/** The bar of a replica that is behind stops here at most, so that a small lag in a long log still shows. */
const MAX_BEHIND_PERCENT = 97;

/** One replica's log as a bar, from the log's start to the leader's end. */
export function Replica({ replica, of }: { replica: ReplicaDescription; of: PartitionDescription }): VNode {
  const { broker, endOffset, reason } = replica;
  const { tone = '', label } = roleOf(replica, of);
  const behind = endOffset === null || of.endOffset === null ? 0 : of.endOffset - endOffset;
  const committed = endOffset === null ? null : Math.min(endOffset, of.highWatermark ?? 0);
  return (
    <li class={`replica ${tone}`} aria-label={`Broker ${broker}: ${label}`}>
      <div>
        <strong>Broker {broker}</strong>
        <span class="role">
          {broker === of.leader && <Icon name="star" />}
          {label}
        </span>
      </div>
      <div class="bar">
        <i class="key-written" style={{ width: widthAt(endOffset, of) }} />
        <i class="key-committed" style={{ width: widthAt(committed, of) }} />
      </div>
      <div class="muted">
        <span>LEO {count(endOffset)}</span>
        {behind > 0 && <span>{count(behind)} behind</span>}
      </div>
      {reason && <p>{reason}</p>}
    </li>
  );
}

function roleOf(
  { broker, inSync }: ReplicaDescription,
  { leader, move, eligible, offline }: PartitionDescription,
): Status {
  const leaving = move?.removing.includes(broker) ? ', leaving' : '';
  if (offline?.waitingFor.includes(broker)) return { tone: 'bad', label: 'Waited for' };
  if (broker === leader) return { label: `Leader${leaving}` };
  if (move?.adding.includes(broker)) return { tone: 'info', label: inSync ? 'Joined' : 'Joining' };
  if (inSync) return { label: `In sync${leaving}` };
  return {
    tone: 'warn',
    label: eligible.includes(broker) ? 'Out of sync, may lead' : `Out of sync${leaving}`,
  };
}

function widthAt(offset: number | null, { startOffset, endOffset }: PartitionDescription): string {
  if (offset === null || startOffset === null || endOffset === null || offset <= startOffset) return '0%';
  if (offset >= endOffset) return '100%';
  return `${Math.min(MAX_BEHIND_PERCENT, (100 * (offset - startOffset)) / (endOffset - startOffset))}%`;
}
