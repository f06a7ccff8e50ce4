import type { GroupState } from '@highwater/protocol/http';
import type { VNode } from 'preact';
import { useCluster } from '../shell/cluster.tsx';
import type { Status } from '../ui/basics.tsx';
import { Notice } from '../ui/states.tsx';

export const GROUP_STATUS: Record<GroupState, Status> = {
  Stable: { tone: 'good', label: 'Stable' },
  Empty: { label: 'No members' },
  PreparingRebalance: { tone: 'warn', label: 'Rebalancing' },
  CompletingRebalance: { tone: 'warn', label: 'Rebalancing' },
};

export const PROTOCOL_NAMES = { http: 'HTTP', kafka: 'Kafka' } as const;

/** Says that no coordinator is active. A request about groups would wait for one, and show the cause much later. */
export function CoordinatorNotice(): VNode | null {
  if (useCluster().cluster.data?.coordinator !== null) return null;
  return <Notice tone="bad">No coordinator is active, so groups cannot be read until one takes over.</Notice>;
}
