import table from 'text-table';

export interface Row {
  measure: string;
  result: string;
  /** A figure that only explains another has no target. */
  target?: string;
  met?: boolean;
}

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(values.length - 1) >> 1] + sorted[values.length >> 1]) / 2;
}

export const percentile = (values: number[], share: number) =>
  values.toSorted((a, b) => a - b)[Math.ceil(values.length * share) - 1];

export const whole = (value: number) => Math.round(value).toLocaleString('en-US');
export const hundredths = (value: number) => value.toFixed(2);
export const figure = (value: number) => (value < 100 ? value.toFixed(value < 10 ? 2 : 1) : whole(value));

/** The median, and the range in brackets if there are several values. */
export const spread = (values: number[], format = whole) =>
  values.length === 1
    ? format(values[0])
    : `${format(median(values))} (${format(Math.min(...values))}–${format(Math.max(...values))})`;

/** Compares two lists of figures round by round. The target is for the median of those ratios. */
export function ratioRow(
  measure: string,
  [ours, theirs]: number[][],
  unit: string,
  target?: { atLeast: number } | { atMost: number },
  format = whole,
): Row {
  const ratios = ours.map((value, round) => value / theirs[round]);
  const result = `${spread(ratios, hundredths)}: ${format(median(ours))} to ${format(median(theirs))} ${unit}`;
  if (!target) return { measure, result };
  return {
    measure,
    result,
    target: 'atLeast' in target ? `≥ ${target.atLeast}` : `≤ ${target.atMost}`,
    met: 'atLeast' in target ? median(ratios) >= target.atLeast : median(ratios) <= target.atMost,
  };
}

export const yesOrNo = (met?: boolean) => (met === undefined ? '' : met ? 'yes' : 'no');

/** Prints rows whose keys are the headings of their columns. */
export function printTable(rows: Record<string, string>[], asMarkdown: boolean) {
  const headings = Object.keys(rows[0]);
  const body = rows.map((row) => Object.values(row));
  if (!asMarkdown) return console.log(`\n${table([headings, ...body])}\n`);
  const lines = [headings, headings.map(() => '---'), ...body].map((line) => `| ${line.join(' | ')} |`);
  console.log(`\n${lines.join('\n')}\n`);
}

/** Runs a benchmark. A failure is printed and sets the exit code, but does not cost the others their turn. */
export async function attempt(name: string, benchmark: () => Promise<unknown>) {
  console.log(`Running ${name}…`);
  const startMs = performance.now();
  try {
    await benchmark();
    console.log(`  ${name} took ${whole((performance.now() - startMs) / 1000)} s.`);
  } catch (error) {
    console.error(`${name} failed:`, error);
    process.exitCode = 1;
  }
}
