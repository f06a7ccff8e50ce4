import type { Second } from '../load/meter.ts';
import { clock, count } from './format.ts';
import { html } from './markup.ts';
import { percentile } from './pauses.ts';
import type { Summary } from './summary.ts';

const WIDTH = 1100;
const LEFT = 130;
const RIGHT = WIDTH - 20;
const LANE_HEIGHT = 18;
const PLOT_HEIGHT = 140;
const TOP = 10;
const TICK_SECONDS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800];

interface Series {
  label: string;
  color: string;
  /** Undefined leaves a gap. */
  of(second: Second): number | undefined;
}

/** Three charts on one time axis. */
export function renderTimeline(summary: Summary) {
  const { seconds } = summary.meter;
  const peak = seconds.reduce((most, { written, read }) => Math.max(most, written, read), 1);
  const step = 10 ** Math.floor(Math.log10(peak));
  const top = Math.ceil(peak / step) * step;
  const throughput = plot(summary, [0, top / 2, top], (value) => value / top, [
    { label: 'acknowledged', color: '#0b6bcb', of: ({ written }) => written },
    { label: 'read, by all readers', color: '#8a94a0', of: ({ read }) => read },
  ]);
  const latency = plot(
    summary,
    [1, 10, 100, 1000, 10_000, 100_000],
    (ms) => Math.log10(Math.max(1, ms)) / 5,
    [
      { label: 'median', color: '#0b6bcb', of: ({ latenciesMs }) => percentile(latenciesMs, 0.5) },
      { label: 'slowest', color: '#c2410c', of: ({ latenciesMs }) => percentile(latenciesMs, 1) },
    ],
  );
  return html`<h2>Timeline</h2>
<h3>Faults <small>pale until the cluster was healthy again</small></h3>${lanes(summary)}
<h3>Records a second ${throughput.legend}</h3>${throughput.chart}
<h3>Write latency in ms ${latency.legend}</h3>${latency.chart}`;
}

const xOf = ({ lengthMs }: Summary, elapsedMs: number) =>
  Number((LEFT + ((RIGHT - LEFT) * elapsedMs) / lengthMs).toFixed(1));

function bar(summary: Summary, className: string, fromMs: number, toMs: number, y: number, height: number) {
  const [from, to] = [fromMs, toMs].map((ms) => xOf(summary, ms - summary.meter.startMs));
  return html`<rect class="${className}" x="${from}" y="${y}" width="${Math.max(1, to - from)}" height="${height}"/>`;
}

function frame(summary: Summary, height: number, content: unknown) {
  const stepMs = 1000 * (TICK_SECONDS.find((step) => summary.lengthMs / step < 12_000) ?? 3600);
  const ticks = Array.from({ length: Math.floor(summary.lengthMs / stepMs) + 1 }, (_, index) => {
    const x = xOf(summary, index * stepMs);
    return html`<line x1="${x}" x2="${x}" y1="${TOP}" y2="${TOP + height}"/><text x="${x}" y="${TOP + height + 16}" text-anchor="middle">${clock(index * stepMs)}</text>`;
  });
  return html`<svg viewBox="0 0 ${WIDTH} ${TOP + height + 22}" role="img">${ticks}${content}</svg>`;
}

const label = (y: number, text: string) =>
  html`<text x="${LEFT - 8}" y="${y + 4}" text-anchor="end">${text}</text>`;

function lanes(summary: Summary) {
  const names = [...new Set(summary.episodes.map(({ fault }) => fault.name))].sort();
  const yOf = (name: string) => TOP + names.indexOf(name) * LANE_HEIGHT + 3;
  const bars = summary.episodes.map(({ fault, steps, startMs, endMs, recoveredMs }) => {
    const place = [yOf(fault.name), LANE_HEIGHT - 6] as const;
    const recovery = bar(
      summary,
      'recovery',
      endMs,
      recoveredMs ?? summary.meter.startMs + summary.lengthMs,
      ...place,
    );
    const title = steps.map(({ description }) => description).join('\n');
    return html`<g><title>${title}</title>${recovery}${bar(summary, 'fault', startMs, endMs, ...place)}</g>`;
  });
  return frame(summary, names.length * LANE_HEIGHT, [names.map((name) => label(yOf(name) + 6, name)), bars]);
}

/** `scale` gives a value's height, from 0 to 1. */
function plot(summary: Summary, ticks: number[], scale: (value: number) => number, series: Series[]) {
  const yOf = (value: number) => Number((TOP + PLOT_HEIGHT * (1 - Math.min(1, scale(value)))).toFixed(1));
  const shades = summary.episodes.map(({ startMs, endMs }) =>
    bar(summary, 'shade', startMs, endMs, TOP, PLOT_HEIGHT),
  );
  const grid = ticks.map(
    (tick) =>
      html`<line x1="${LEFT}" x2="${RIGHT}" y1="${yOf(tick)}" y2="${yOf(tick)}"/>${label(yOf(tick), count(tick))}`,
  );
  const lines = series.toReversed().map(({ color, of }) => {
    // The last second is not a whole one.
    const values = summary.meter.seconds.slice(0, -1).map(of);
    const points = values.map((value, index) => {
      if (value === undefined) return '';
      return `${values[index - 1] === undefined ? 'M' : 'L'}${xOf(summary, 1000 * index + 500)} ${yOf(value)}h0`;
    });
    return html`<path stroke="${color}" d="${points}"/>`;
  });
  return {
    chart: frame(summary, PLOT_HEIGHT, [shades, grid, lines]),
    legend: series.map(({ label, color }) => html`<small><b style="color:${color}">━</b> ${label}</small>`),
  };
}
