import type { VNode } from 'preact';
import { byteRate, short } from '../format.ts';
import { useCluster } from '../shell/cluster.tsx';
import { BINARY_STEPS, Chart } from '../ui/chart.tsx';
import { Notice } from '../ui/states.tsx';
import type { Column } from '../ui/table.tsx';
import { type Flow, flowOf, type Rates } from './rates.ts';

/** The throughput of one topic, or of them all. */
export function TrafficCharts({ topic }: { topic?: string }): VNode {
  const { history, error } = useCluster().traffic;
  if (error && (error.forbidden || history.length === 0))
    return <Notice tone="info">Throughput is not shown. {error.message}</Notice>;
  const series = (label: string, amount: keyof Flow) => ({
    label,
    pick: (rates: Rates) => (topic === undefined ? rates.total : flowOf(rates, topic))?.[amount] ?? null,
  });
  return (
    <div class="halves">
      <Chart title="Records a second" history={history} format={short} series={[series('In', 'recordsIn')]} />
      <Chart
        title="Throughput"
        history={history}
        format={byteRate}
        steps={BINARY_STEPS}
        series={[series('In', 'bytesIn'), series('Out', 'bytesOut')]}
      />
    </div>
  );
}

export function flowColumns<Row>(flowFor: (row: Row) => Flow | undefined, need = 'optional'): Column<Row>[] {
  return [
    { title: 'Records/s', class: `number ${need}`, cell: (row) => short(flowFor(row)?.recordsIn) },
    { title: 'In', class: `number rate ${need}`, cell: (row) => byteRate(flowFor(row)?.bytesIn) },
    { title: 'Out', class: `number rate ${need}`, cell: (row) => byteRate(flowFor(row)?.bytesOut) },
  ];
}
