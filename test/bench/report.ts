export interface Row {
  measure: string;
  result: string;
  target: string;
  met: boolean;
}

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[values.length >> 1] as number;

export const whole = (value: number) => Math.round(value).toLocaleString('en-US');

/** The median, and the range in brackets. */
export const spread = (values: number[], format = whole) =>
  `${format(median(values))} (${format(Math.min(...values))}–${format(Math.max(...values))})`;
