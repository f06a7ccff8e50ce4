import { html } from './markup.ts';
import type { Summary, Table } from './summary.ts';
import { renderTimeline } from './timeline.ts';

const STYLE = html`
body { font: 14px/1.45 system-ui, sans-serif; color: #1c2530; background: #fff; max-width: 1100px; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.5rem } h2 { font-size: 1.15rem; margin: 2rem 0 .5rem } h3 { font-size: 1rem; margin: .75rem 0 0 }
p { margin: .15rem 0 } small { font-weight: normal; color: #55606c; margin-left: 1rem }
.passed { color: #15703a } .failed { color: #b91c1c }
table { border-collapse: collapse; font-variant-numeric: tabular-nums }
th, td { text-align: left; vertical-align: top; padding: .25rem 1.25rem .25rem 0; border-bottom: 1px solid #dfe3e8 }
.short { white-space: nowrap }
svg text { font-size: 12px; fill: #55606c } svg line { stroke: #e6e9ed }
svg path { fill: none; stroke-width: 1.5; stroke-linecap: round; stroke-linejoin: round }
.fault { fill: #c2410c } .recovery { fill: #f6cdb5 } .shade { fill: #c2410c; opacity: .06 }
`;

function renderTable({ title, columns, rows }: Table) {
  if (rows.length === 0) return html`<h2>${title}</h2><p>None.</p>`;
  const cell = (text: string) => html`<td class="${text.length < 30 ? 'short' : ''}">${text}</td>`;
  return html`<h2>${title}</h2>
<table><tr>${columns.map((column) => html`<th>${column}</th>`)}</tr>
${rows.map((row) => html`<tr>${row.map(cell)}</tr>\n`)}</table>`;
}

/** One page that loads nothing and has no script. */
export function renderHtml(summary: Summary) {
  const { passed, verdict, facts, problems, pauses, workloads, faults } = summary;
  return html`<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>Highwater chaos run</title><style>${STYLE}</style>
<h1 class="${passed ? 'passed' : 'failed'}">${verdict}</h1>
${facts.map((fact) => html`<p>${fact}</p>`)}
${renderTable(problems)}
${renderTimeline(summary)}
${[pauses, workloads, faults].map(renderTable)}
</html>`.text;
}
