import { type ConfigSources, loadConfig } from '@highwater/config';
import { startController } from '@highwater/controller';
import type { RunningService } from '@highwater/service';
import { prepare } from './prepare.ts';

export async function start(sources: ConfigSources): Promise<RunningService> {
  const loaded = loadConfig('controller', sources);
  return startController(loaded.config, await prepare('controller', loaded));
}
