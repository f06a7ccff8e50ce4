import type { PartitionDescription } from '@highwater/protocol/http';
import type { TargetedPointerEvent, VNode } from 'preact';
import { useMemo, useState } from 'preact/hooks';
import { count } from '../format.ts';
import { partitionStatus } from '../health/status.ts';
import { Badge, type Status } from '../ui/basics.tsx';

const COLUMNS = 100;

interface Props {
  partitions: readonly PartitionDescription[];
  /** This serves the mouse. The search box does the same for the keyboard. */
  onPick(partition: number): void;
}

/** Draws a square for each partition. Squares of one status share a path, so a thousand need only a few elements. */
export function PartitionMap({ partitions, onPick }: Props): VNode {
  const [pointed, setPointed] = useState<number>();
  const layers = useMemo(() => {
    const byLabel = new Map<string, Status & { squares: string[] }>();
    partitions.forEach((partition, index) => {
      const status = partitionStatus(partition);
      const layer = byLabel.get(status.label) ?? { ...status, squares: [] };
      layer.squares.push(`M${index % COLUMNS} ${Math.floor(index / COLUMNS)}h.8v.8h-.8z`);
      byLabel.set(status.label, layer);
    });
    return [...byLabel.values()];
  }, [partitions]);

  function partitionAt(event: TargetedPointerEvent<SVGSVGElement>): number | undefined {
    const { left, top, width } = event.currentTarget.getBoundingClientRect();
    const squaresIn = (px: number): number => Math.floor((px * COLUMNS) / width);
    return partitions[squaresIn(event.clientY - top) * COLUMNS + squaresIn(event.clientX - left)]?.partition;
  }

  return (
    <div class="partition-map">
      <svg
        viewBox={`0 0 ${COLUMNS} ${Math.ceil(partitions.length / COLUMNS)}`}
        aria-hidden="true"
        onPointerMove={(event) => setPointed(partitionAt(event))}
        onPointerLeave={() => setPointed(undefined)}
        onPointerUp={(event) => {
          const partition = partitionAt(event);
          if (partition !== undefined) onPick(partition);
        }}
      >
        {layers.map(({ label, tone, squares }) => (
          <path key={label} class={tone} d={squares.join('')} />
        ))}
      </svg>
      <p class="row">
        {layers.map(({ label, tone, squares }) => (
          <Badge key={label} tone={tone} label={`${label}: ${count(squares.length)}`} />
        ))}
        {pointed !== undefined && <span class="muted">Partition {pointed}</span>}
      </p>
    </div>
  );
}
