import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import { badInput } from '../api/error.ts';
import { Button, Choice } from '../ui/basics.tsx';
import { timeIn, useSubmission, wholeNumberIn } from '../ui/form.tsx';
import type { Position } from './cursor.ts';

const MODES = { tail: 'Tail', latest: 'Newest', earliest: 'Oldest', offset: 'Offset', time: 'Time' };

export interface Seek {
  /** Undefined stands for every partition. */
  readonly partition?: number | undefined;
  readonly from: Position | 'tail';
}

export function partitionIn(text: string | undefined, partitionCount: number): number | undefined {
  const partition = wholeNumberIn(text, 'The partition');
  if (partition === undefined || partition < partitionCount) return partition;
  throw badInput(`There is no partition ${partition}. They are numbered from 0 to ${partitionCount - 1}.`);
}

export function SeekForm({
  partitionCount,
  onSeek,
}: {
  partitionCount: number;
  onSeek(seek: Seek): void;
}): VNode {
  const form = useRef<HTMLFormElement>(null);
  const [chosen, choose] = useState<{ mode: keyof typeof MODES }>();
  const mode = chosen?.mode ?? 'tail';
  const { failure, onSubmit } = useSubmission((fields) => {
    const partition = partitionIn(fields.partition, partitionCount);
    if (mode === 'offset')
      onSeek({ partition: partition ?? 0, from: wholeNumberIn(fields.offset, 'The offset') ?? 0 });
    else onSeek({ partition, from: mode === 'time' ? { timestamp: timeIn(fields.time) } : mode });
  });
  // A mode that needs nothing more is shown at once.
  useLayoutEffect(() => {
    if (!chosen) return;
    const input = form.current?.querySelector<HTMLElement>('[required]');
    if (input) input.focus();
    else form.current?.requestSubmit();
  }, [chosen]);

  return (
    <>
      <form class="card-head seek" ref={form} onSubmit={onSubmit} autocomplete="off">
        <Choice label="Start from" value={mode} options={MODES} onChange={(mode) => choose({ mode })} />
        <div class="row">
          <label class="row">
            <span class="muted">Partition</span>
            <input name="partition" inputMode="numeric" placeholder={mode === 'offset' ? '0' : 'All'} />
          </label>
          {mode === 'offset' && (
            <label class="row">
              <span class="muted">From offset</span>
              <input name="offset" inputMode="numeric" required />
            </label>
          )}
          {mode === 'time' && (
            <label class="row">
              <span class="muted">From local time</span>
              <input name="time" type="datetime-local" step="1" required />
            </label>
          )}
          <Button type="submit">Show</Button>
        </div>
      </form>
      {failure}
    </>
  );
}
