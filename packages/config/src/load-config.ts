import { firstExternalAddress, isWildcard } from './addresses.ts';
import { environmentEntries, fileEntries, overrideEntries, supervisorOverrides, toEntry } from './entries.ts';
import { checkExposure } from './exposure.ts';
import { Layers } from './layers.ts';
import { resolveListeners } from './listeners.ts';
import {
  ALL_BROKER_SETTINGS,
  BROKER_SETTINGS,
  type BrokerConfig,
  CONTROLLER_SETTINGS,
  COORDINATOR_SETTINGS,
  type ControllerConfig,
  type CoordinatorConfig,
  SERVICE_SETTINGS,
  type ServiceConfig,
} from './settings/index.ts';

interface Configs {
  readonly broker: BrokerConfig;
  readonly controller: ControllerConfig;
  readonly coordinator: CoordinatorConfig;
}

export type ServiceKind = keyof Configs;

export interface ConfigSources {
  readonly file?: string | undefined;
  readonly env: Readonly<Record<string, string | undefined>>;
  /** Each override is `key=value`. */
  readonly overrides: readonly string[];
}

export interface LoadedConfig<Config> {
  readonly config: Config;
  readonly warnings: string[];
}

const BUILDERS: { readonly [Kind in ServiceKind]: (layers: Layers) => Configs[Kind] } = {
  broker: brokerConfig,
  controller: (layers) => ({ ...serviceConfig(layers), ...layers.values(CONTROLLER_SETTINGS) }),
  coordinator: (layers) => ({ ...serviceConfig(layers), ...layers.values(COORDINATOR_SETTINGS) }),
};

/**
 * Reads a service's settings, like Kafka's `KafkaConfig`. Variables override the file, and `overrides` override
 * both. Throws `StartupError`.
 */
export function loadConfig<Kind extends ServiceKind>(
  kind: Kind,
  { file, env, overrides }: ConfigSources,
): LoadedConfig<Configs[Kind]> {
  const fromFile = file === undefined ? [] : fileEntries(file);
  return build(
    kind,
    new Layers([
      fromFile,
      environmentEntries(env),
      overrideEntries([...supervisorOverrides(env), ...overrides]),
    ]),
  );
}

/** Does the same as `loadConfig` for settings that are given as an object, as in tests. */
export function parseConfig<Kind extends ServiceKind>(
  kind: Kind,
  values: Readonly<Record<string, string>>,
): LoadedConfig<Configs[Kind]> {
  const entries = Object.entries(values).map(([key, text]) => toEntry(key, text, 'the given settings'));
  return build(kind, new Layers([entries]));
}

function build<Kind extends ServiceKind>(kind: Kind, layers: Layers): LoadedConfig<Configs[Kind]> {
  const config = BUILDERS[kind](layers);
  checkExposure(config, layers);
  return { config, warnings: layers.warnings };
}

function serviceConfig(layers: Layers): ServiceConfig {
  const values = layers.values(SERVICE_SETTINGS);
  const { host } = values['internal.listener'];
  const advertised =
    values['internal.advertised.host'] ?? (isWildcard(host) ? firstExternalAddress(host) : host);
  return { ...values, 'internal.advertised.host': advertised };
}

function brokerConfig(layers: Layers): BrokerConfig {
  const service = serviceConfig(layers);
  const values = layers.values(BROKER_SETTINGS);
  const lagMs = values['replica.lag.time.max.ms'];
  if (values['replica.fetch.wait.max.ms'] > lagMs) {
    throw layers.conflict(
      'replica.fetch.wait.max.ms',
      `Allowed: at most replica.lag.time.max.ms, which is ${lagMs}, or idle followers would fall out of sync.`,
    );
  }
  return {
    ...service,
    ...values,
    ...resolveListeners(values, layers),
    'log.dirs': values['log.dirs'] ?? `data/broker-${values['broker.id']}`,
    largeValues: layers.largeValues,
    givenKeys: layers.givenKeys(ALL_BROKER_SETTINGS),
  };
}
