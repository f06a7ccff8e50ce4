import type { Listener, SecurityProtocol } from '../addresses.ts';
import { BROKER_SETTINGS } from './broker.ts';
import { CONTROLLER_SETTINGS } from './controller.ts';
import { COORDINATOR_SETTINGS } from './coordinator.ts';
import { SERVICE_SETTINGS } from './service.ts';
import type { ValuesOf } from './setting.ts';

export * from './setting.ts';
export { BROKER_SETTINGS, CONTROLLER_SETTINGS, COORDINATOR_SETTINGS, SERVICE_SETTINGS };

/** Everything that a broker reads: its own settings, and those of every service. */
export const ALL_BROKER_SETTINGS = { ...SERVICE_SETTINGS, ...BROKER_SETTINGS };

type With<Values, Derived> = Omit<Values, keyof Derived> & Readonly<Derived>;

export type ServiceConfig = With<ValuesOf<typeof SERVICE_SETTINGS>, { 'internal.advertised.host': string }>;

export type ControllerConfig = ServiceConfig & ValuesOf<typeof CONTROLLER_SETTINGS>;

export type CoordinatorConfig = ServiceConfig & ValuesOf<typeof COORDINATOR_SETTINGS>;

export type BrokerConfig = ServiceConfig &
  With<
    ValuesOf<typeof BROKER_SETTINGS>,
    {
      'log.dirs': string;
      /** Each listener's security protocol, by its name. */
      listenerProtocols: ReadonlyMap<string, SecurityProtocol>;
      /** The settings that the operator gave a value, under any of their names. */
      givenKeys: readonly string[];
      /** The exact digits of the settings that are too large for a JavaScript number. */
      largeValues: Readonly<Record<string, string>>;
      /** An address for each of `listeners`, in the same order. Port 0 stands for the port that the system picks. */
      'advertised.listeners': readonly Listener[];
    }
  >;
