import {
  createEnvironment,
  type Environment,
  type LoadedConfig,
  type ServiceConfig,
} from '@highwater/service';
import { opened } from './open-store.ts';

export async function prepare(name: string, loaded: LoadedConfig<ServiceConfig>): Promise<Environment> {
  const environment = await createEnvironment(loaded.config, name);
  opened.store = environment.store;
  for (const warning of loaded.warnings) environment.logger.warn({}, warning);
  return environment;
}
