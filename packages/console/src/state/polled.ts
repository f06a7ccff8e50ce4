import { useEffect, useRef, useState } from 'preact/hooks';
import { type ApiError, asApiError } from '../api/error.ts';
import { useCell } from './cell.ts';
import { visible } from './visible.ts';

export const POLL_MS = 2000;
export const SLOW_POLL_MS = 5000;
/** Rights seldom change, and a broker may log each refusal. */
const FORBIDDEN_POLL_MS = 30_000;

interface Outcome<Data> {
  /** The last answer. It stays while later requests fail, unless they are refused for lack of a right. */
  readonly data?: Data | undefined;
  readonly updatedMs?: number | undefined;
  readonly error?: ApiError | undefined;
}

export interface Polled<Data> extends Outcome<Data> {
  refresh(): void;
}

interface PollOptions {
  /** With null, the data is loaded once, and again only after a failure. */
  readonly everyMs?: number | null;
  /** Identifies what is being loaded. When the key changes, the old answer is dropped. */
  readonly key?: unknown;
}

/** Calls `load` again and again while the tab is visible, one request at a time. */
export function usePolled<Data>(
  load: (signal: AbortSignal) => Promise<Data>,
  { everyMs = POLL_MS, key }: PollOptions = {},
): Polled<Data> {
  const [state, setState] = useState<Outcome<Data> & { key: unknown }>({ key });
  const [round, setRound] = useState(0);
  const latest = useRef({ load, everyMs });
  latest.current = { load, everyMs };
  const active = useCell(visible) || everyMs === null;

  useEffect(() => {
    if (!active) return;
    const stop = new AbortController();
    let timer: number | undefined;
    async function poll(): Promise<void> {
      const startMs = performance.now();
      let pauseMs: number | null;
      try {
        const data = await latest.current.load(stop.signal);
        if (stop.signal.aborted) return;
        setState({ key, data, updatedMs: Date.now() });
        pauseMs = latest.current.everyMs;
      } catch (thrown) {
        if (stop.signal.aborted) return;
        const error = asApiError(thrown);
        setState((old) => (old.key === key && !error.forbidden ? { ...old, error } : { key, error }));
        pauseMs = error.forbidden ? FORBIDDEN_POLL_MS : latest.current.everyMs;
        if (latest.current.everyMs === null) pauseMs = error.isTransient && visible.value ? POLL_MS : null;
      }
      // A broker that is slow to answer is asked less often.
      const tookMs = Math.min(SLOW_POLL_MS, performance.now() - startMs);
      if (pauseMs !== null) timer = setTimeout(poll, Math.max(pauseMs, tookMs));
    }
    void poll();
    return () => {
      stop.abort();
      clearTimeout(timer);
    };
  }, [key, round, active]);

  return { ...(state.key === key && state), refresh: () => setRound((old) => old + 1) };
}
