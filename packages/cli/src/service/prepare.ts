import {
  createEnvironment,
  type Environment,
  type LoadedConfig,
  type ServiceConfig,
} from '@highwater/service';

export { afterLastStoreWrite } from '@highwater/service';

export async function prepare(name: string, loaded: LoadedConfig<ServiceConfig>): Promise<Environment> {
  const environment = await createEnvironment(loaded.config, name);
  for (const warning of loaded.warnings) environment.logger.warn({}, warning);
  return environment;
}
