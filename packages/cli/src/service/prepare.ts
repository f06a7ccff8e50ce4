import {
  createEnvironment,
  type Environment,
  type LoadedConfig,
  type ServiceConfig,
} from '@highwater/service';
import { opened } from './open-store.ts';

export async function prepare(name: string, loaded: LoadedConfig<ServiceConfig>): Promise<Environment> {
  const environment = await createEnvironment(loaded.config, name);
  opened.abandon = () => {
    // The half-started service would report the closed store as an outage.
    Object.assign(environment.logger, { level: 'silent' });
    return environment.store.close();
  };
  for (const warning of loaded.warnings) environment.logger.warn({}, warning);
  return environment;
}
