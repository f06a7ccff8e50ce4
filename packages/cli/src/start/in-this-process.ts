import type { ClusterLayout } from '@highwater/supervisor';
import { storeWritesEnded } from '../service/run.ts';
import { SharedProcess } from '../service/shared-process.ts';
import type { LineListener, LocalServices } from './services.ts';

/** Runs every service in this process. Nothing restarts them: a fault that would end one of them ends the process. */
export function inThisProcess({ services, env }: ClusterLayout, onLine: LineListener): LocalServices {
  const shared = new SharedProcess(services, env, onLine);
  return {
    start: (firstBrokers) => shared.start(firstBrokers),
    pidOf: () => process.pid,
    stop: () => shared.stop().finally(storeWritesEnded),
  };
}
