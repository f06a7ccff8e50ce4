/** The samples cover ten minutes, at one every two seconds. */
export const MAX_SAMPLES = 300;
/** Samples further apart are not joined by a line: the tab was hidden, or the broker was away. */
export const MAX_GAP_MS = 20_000;

/** Samples over time, the oldest first. A null sample is a gap. */
export type History<Sample> = readonly { readonly timeMs: number; readonly sample: Sample | null }[];

export function extend<Sample>(
  history: History<Sample>,
  timeMs: number,
  sample: Sample | null,
): History<Sample> {
  // Samples from the future are dropped, since a clock may be set back.
  const kept = history.filter((point) => point.timeMs < timeMs);
  const lastMs = kept.at(-1)?.timeMs ?? timeMs;
  if (timeMs - lastMs > MAX_GAP_MS) kept.push({ timeMs: lastMs + 1, sample: null });
  return [...kept, { timeMs, sample }].slice(-MAX_SAMPLES);
}
