import type { BrokerDescription, ClusterDescription } from '@highwater/protocol/http';
import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { describeConfig } from '../api/endpoints.ts';
import { UNKNOWN } from '../format.ts';
import { useCluster } from '../shell/cluster.tsx';
import { usePolled } from '../state/polled.ts';
import { ConfigTable } from '../topics/config-table.tsx';
import { flowColumns } from '../traffic/charts.tsx';
import { Badge, Button, Card, type Status } from '../ui/basics.tsx';
import { type Closable, Dialog } from '../ui/dialog.tsx';
import { Loaded } from '../ui/states.tsx';
import { PagedTable } from '../ui/table.tsx';

export function addressOf({ host, port }: BrokerDescription): string {
  return `${host.includes(':') && !host.startsWith('[') ? `[${host}]` : host}:${port}`;
}

function statusOf({ live, draining }: BrokerDescription): Status {
  if (!live) return { tone: 'bad', label: 'Down' };
  return draining ? { tone: 'info', label: 'Draining' } : { tone: 'good', label: 'Up' };
}

export function Brokers({ cluster }: { cluster: ClusterDescription }): VNode {
  const { now } = useCluster().traffic;
  const [opened, open] = useState<number>();
  return (
    <Card title="Brokers">
      <PagedTable
        label="Brokers"
        rows={cluster.brokers}
        keyOf={({ id }) => id}
        columns={[
          { title: 'Broker', cell: ({ id }) => <strong>{id}</strong> },
          {
            title: 'Status',
            cell: (broker) => <Badge {...statusOf(broker)} />,
          },
          { title: 'Address', class: 'grow mono', cell: addressOf },
          { title: 'Rack', class: 'optional', cell: ({ rack }) => rack ?? UNKNOWN },
          ...flowColumns(({ id }: BrokerDescription) => now?.brokers.get(id)),
          {
            title: 'Actions',
            class: 'actions',
            cell: ({ id, live }) => (
              <Button
                kind="quiet"
                aria-label={`Settings of broker ${id}`}
                disabled={!live}
                onClick={() => open(id)}
              >
                Settings
              </Button>
            ),
          },
        ]}
      />
      {opened !== undefined && <BrokerSettings id={opened} onClose={() => open(undefined)} />}
    </Card>
  );
}

function BrokerSettings({ id, onClose }: Closable & { id: number }): VNode {
  const config = usePolled((signal) => describeConfig('brokers', id, signal), { everyMs: null });
  return (
    <Dialog drawer title={`Broker ${id}`} onClose={onClose}>
      <div class="dialog-body">
        <Loaded from={config} what="this broker's settings">
          {(entries) => <ConfigTable entries={entries} own="broker" />}
        </Loaded>
      </div>
    </Dialog>
  );
}
