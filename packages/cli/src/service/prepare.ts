import { setFlagsFromString } from 'node:v8';
import type { LoadedConfig, ServiceConfig } from '@highwater/config';
import { createEnvironment, type Environment, type LogOptions } from '@highwater/service';

export { afterLastStoreWrite } from '@highwater/service';

/**
 * This is fifty times V8's default. Optimising undici's WebAssembly HTTP parser costs 10 MB, which pays only in a
 * busy service.
 */
const WASM_TIERING_BUDGET = 90_000_000;

export async function prepare(
  role: string,
  loaded: LoadedConfig<ServiceConfig>,
  log?: LogOptions,
): Promise<Environment> {
  setFlagsFromString(`--wasm-tiering-budget=${WASM_TIERING_BUDGET}`);
  const environment = await createEnvironment(loaded.config, role, log);
  for (const warning of loaded.warnings) environment.logger.warn({}, warning);
  return environment;
}
