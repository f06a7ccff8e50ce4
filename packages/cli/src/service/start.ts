import { setFlagsFromString } from 'node:v8';
import {
  type ConfigSources,
  type LoadedConfig,
  loadConfig,
  type ServiceConfig,
  type ServiceKind,
} from '@highwater/config';
import {
  createEnvironment,
  type Environment,
  type LogOptions,
  type RunningService,
} from '@highwater/service';

export { afterLastStoreWrite } from '@highwater/service';

/**
 * This is fifty times V8's default. Optimising undici's WebAssembly HTTP parser costs 10 MB, which pays only in a
 * busy service.
 */
const WASM_TIERING_BUDGET = 90_000_000;

/** Reads a service's settings and starts it. Only the code of that kind of service is loaded. */
export async function startService(
  kind: ServiceKind,
  sources: ConfigSources,
  log?: LogOptions,
  brokersInProcess?: number,
): Promise<RunningService> {
  switch (kind) {
    case 'broker': {
      const { startBroker } = await import('@highwater/broker');
      const loaded = loadConfig(kind, sources);
      return startBroker(loaded.config, await environmentFor(kind, loaded, log), brokersInProcess);
    }
    case 'controller': {
      const { startController } = await import('@highwater/controller');
      const loaded = loadConfig(kind, sources);
      return startController(loaded.config, await environmentFor(kind, loaded, log));
    }
    case 'coordinator': {
      const { startCoordinator } = await import('@highwater/coordinator');
      const loaded = loadConfig(kind, sources);
      return startCoordinator(loaded.config, await environmentFor(kind, loaded, log));
    }
  }
}

async function environmentFor(
  role: string,
  loaded: LoadedConfig<ServiceConfig>,
  log?: LogOptions,
): Promise<Environment> {
  setFlagsFromString(`--wasm-tiering-budget=${WASM_TIERING_BUDGET}`);
  const environment = await createEnvironment(loaded.config, role, log);
  for (const warning of loaded.warnings) environment.logger.warn({}, warning);
  return environment;
}
