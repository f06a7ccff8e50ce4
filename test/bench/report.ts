export interface Row {
  measure: string;
  result: string;
  target: string;
  met: boolean;
}

export function median(values: number[]) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(values.length - 1) >> 1] + sorted[values.length >> 1]) / 2;
}

export const whole = (value: number) => Math.round(value).toLocaleString('en-US');

/** The median, and the range in brackets. */
export const spread = (values: number[], format = whole) =>
  `${format(median(values))} (${format(Math.min(...values))}–${format(Math.max(...values))})`;
