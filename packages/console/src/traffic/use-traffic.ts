import type { ClusterTraffic } from '@highwater/protocol/http';
import { useRef } from 'preact/hooks';
import { describeTraffic } from '../api/endpoints.ts';
import type { ApiError } from '../api/error.ts';
import { extend, type History } from '../state/history.ts';
import { usePolled } from '../state/polled.ts';
import { type Rates, ratesBetween } from './rates.ts';

export interface Traffic {
  readonly history: History<Rates>;
  readonly now: Rates | null | undefined;
  readonly error: ApiError | undefined;
}

export function useTraffic(): Traffic {
  const seen = useRef<{ report?: ClusterTraffic; history: History<Rates> }>({ history: [] });
  const { error } = usePolled(async (signal) => {
    const report = await describeTraffic(signal);
    const { report: before, history } = seen.current;
    seen.current = {
      report,
      history: before ? extend(history, report.timeMs, ratesBetween(before, report)) : history,
    };
  });
  const { history } = seen.current;
  return { history, now: error ? undefined : history.at(-1)?.sample, error };
}
