import { pathToFileURL } from 'node:url';
import {
  type Connector,
  runSink,
  runSource,
  type Sink,
  type Source,
  type WorkerOptions,
} from '@highwater/connect';
import { BUILT_IN, describe, sinkSettings, workerSettings } from '@highwater/connect/configure';
import type { FileSettings } from '../connection/file-settings.ts';
import { securityOf } from '../connection/security-keys.ts';

type Run = (options: Pick<WorkerOptions, 'signal' | 'log'>) => Promise<void>;

/** Creates the connector that a file describes, or throws an error that lists everything wrong in the file. */
export async function loadConnector(settings: FileSettings): Promise<Run> {
  const { wantsLogin, ...security } = securityOf(settings);
  if (wantsLogin && !security.auth) settings.refuse('sasl.username', 'SASL needs it, with sasl.password.');
  const worker = workerSettings(settings, security);
  const named = await find(settings);
  let connector: Partial<Source & Sink<unknown>> | undefined;
  try {
    connector = await named?.create(settings);
  } catch (error) {
    // If there are faults already, the connector probably threw because of one of them.
    if (!settings.hasFaults) settings.refuse('connector', `It threw: ${describe(error)}`);
  }
  const source = typeof connector?.read === 'function' ? (connector as Source) : undefined;
  const sink = typeof connector?.write === 'function' ? (connector as Sink<unknown>) : undefined;
  if (!source === !sink && !settings.hasFaults)
    settings.refuse('connector', 'Its function must return a source, with read, or a sink, with write.');
  const reading = sink || named?.kind === 'sink' ? sinkSettings(settings) : { topics: [] };
  settings.check({ areAllAsked: Boolean(source ?? sink ?? named?.kind) });
  return async (options) => {
    if (source) await runSource(source, { ...worker, ...options });
    else if (sink) await runSink(sink, { ...worker, ...reading, ...options });
  };
}

async function find(settings: FileSettings): Promise<{ create: Connector; kind?: string } | undefined> {
  const name = settings.text('connector');
  if (Object.hasOwn(BUILT_IN, name.toLowerCase())) return BUILT_IN[name.toLowerCase()];
  let advice = `Use one of ${Object.keys(BUILT_IN).join(', ')}, or a module's path such as ./my-sink.js.`;
  if (/\.[cm]?[jt]s$/i.test(name)) {
    try {
      const module = await import(pathToFileURL(settings.path('connector')).href);
      if (typeof module.default === 'function') return { create: module.default };
      advice = "The module's default export must be a function that takes the settings.";
    } catch (error) {
      advice = `It cannot be loaded: ${describe(error)}`;
    }
  }
  settings.refuse('connector', advice);
  return undefined;
}
