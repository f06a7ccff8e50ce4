import { startBroker } from '@highwater/broker';
import { type ConfigSources, loadConfig } from '@highwater/config';
import type { RunningService } from '@highwater/service';
import { prepare } from './prepare.ts';

export async function start(sources: ConfigSources): Promise<RunningService> {
  const loaded = loadConfig('broker', sources);
  return startBroker(loaded.config, await prepare('broker', loaded));
}
