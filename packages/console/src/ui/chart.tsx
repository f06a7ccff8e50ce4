import type { VNode } from 'preact';
import { useEffect, useLayoutEffect, useRef, useState } from 'preact/hooks';
import uPlot from 'uplot';
import { timeOfDay } from '../format.ts';
import { useCell } from '../state/cell.ts';
import type { History } from '../state/history.ts';
import { theme } from '../state/theme.ts';

const HEIGHT_PX = 150;
const MIN_SPAN_MS = 60_000;
const FONT = '11px Inter, system-ui, sans-serif';

/** These steps put an axis's ticks at whole numbers. */
const DECIMAL_STEPS = Array.from({ length: 16 }, (_, power) =>
  [1, 2, 5].map((step) => step * 10 ** power),
).flat();
export const BINARY_STEPS = Array.from({ length: 50 }, (_, power) => 2 ** power);

interface ChartProps<Sample> {
  title: string;
  history: History<Sample>;
  /** A chart has one or two series, whose labels never change. */
  series: readonly { label: string; pick(sample: Sample): number | null }[];
  format(value: number | null | undefined): string;
  formatTick?(value: number): string;
  steps?: number[];
}

/** A chart over time. Its caption gives the latest values, or those under the pointer. */
export function Chart<Sample>(props: ChartProps<Sample>): VNode {
  const { title, history, series, format, formatTick = format, steps } = props;
  const box = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<uPlot>();
  const [pointed, setPointed] = useState<number | null>();
  const look = useCell(theme);
  const columns = series.map(({ pick }) =>
    history.map(({ sample }) => (sample === null ? null : pick(sample))),
  );
  const timesMs = history.map(({ timeMs }) => timeMs);

  useLayoutEffect(() => {
    const element = box.current as HTMLElement;
    const made = new uPlot(optionsFor(element, series.length, formatTick, steps, setPointed), [[]], element);
    const resizes = new ResizeObserver(() => made.setSize({ width: element.clientWidth, height: HEIGHT_PX }));
    resizes.observe(element);
    setPlot(made);
    return () => {
      resizes.disconnect();
      made.destroy();
    };
  }, [look]);
  useEffect(() => plot?.setData([timesMs, ...columns]), [plot, history]);

  const pointedMs = typeof pointed === 'number' ? timesMs[pointed] : undefined;
  return (
    <figure class="card chart" aria-label={title}>
      <figcaption>
        <h2>{title}</h2>
        {pointedMs !== undefined && <span class="muted">{timeOfDay(pointedMs)}</span>}
        {series.map(({ label }, index) => (
          <span key={label} class={`legend muted series-${index}`}>
            {label} <strong>{format(columns[index]?.at(pointed ?? -1))}</strong>
          </span>
        ))}
      </figcaption>
      <div class="plot" ref={box} aria-hidden="true" />
      {history.length < 2 && <p class="muted">Collecting samples…</p>}
    </figure>
  );
}

function optionsFor(
  element: HTMLElement,
  seriesCount: number,
  format: (value: number) => string,
  steps: number[] | undefined,
  onPoint: (index: number | null | undefined) => void,
): uPlot.Options {
  const axis = { stroke: colorOf('muted'), font: FONT, ticks: { show: false } };
  return {
    width: element.clientWidth,
    height: HEIGHT_PX,
    ms: 1,
    padding: [10, 24, 0, 0],
    legend: { show: false },
    cursor: { y: false, drag: { x: false, y: false } },
    hooks: { setCursor: [(plot) => onPoint(plot.cursor.idx)] },
    scales: {
      x: {
        range({ data: [timesMs] }) {
          const endMs = timesMs[timesMs.length - 1] ?? Date.now();
          return [Math.min(timesMs[0] ?? endMs, endMs - MIN_SPAN_MS), endMs];
        },
      },
      y: { range: (_plot, _min, max) => [0, Math.max(4, (max ?? 0) * 1.15)] },
    },
    axes: [
      { ...axis, size: 26, space: 90, grid: { show: false }, values: (_plot, ticks) => ticks.map(timeOfDay) },
      {
        ...axis,
        size: steps ? 76 : 50,
        space: 22,
        incrs: steps ?? DECIMAL_STEPS,
        grid: { stroke: colorOf('line'), width: 1 },
        values: (_plot, ticks) => ticks.map((tick) => format(tick)),
      },
    ],
    series: [
      {},
      ...Array.from({ length: seriesCount }, (_, index) => {
        const stroke = colorOf(`series-${index}`);
        return { stroke, fill: stroke.replace(')', ', 0.1)'), width: 1.75, points: { show: false } };
      }),
    ],
  };
}

/** A canvas cannot read the style sheet's variables, so an element resolves them. */
function colorOf(variable: string): string {
  const probe = document.body.appendChild(document.createElement('i'));
  probe.style.color = `var(--${variable})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}
