import { setFlagsFromString } from 'node:v8';
import type { LoadedConfig, ServiceConfig } from '@highwater/config';
import { createEnvironment, type Environment, type LogOptions } from '@highwater/service';

export { afterLastStoreWrite } from '@highwater/service';

/** Fifty times V8's own. Optimising undici's HTTP parser leaves 10 MB behind, which only a busy service earns back. */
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
