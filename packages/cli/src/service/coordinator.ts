import { type ConfigSources, loadConfig } from '@highwater/config';
import { startCoordinator } from '@highwater/coordinator';
import type { RunningService } from '@highwater/service';
import { prepare } from './prepare.ts';

export async function start(sources: ConfigSources): Promise<RunningService> {
  const loaded = loadConfig('coordinator', sources);
  return startCoordinator(loaded.config, await prepare('coordinator', loaded));
}
