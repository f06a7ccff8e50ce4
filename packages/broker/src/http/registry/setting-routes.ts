import type { Scope, SubjectConfig } from '../../core/schemas/api.ts';
import type { Route } from '../route.ts';
import { readConfig, readMode } from './bodies.ts';
import { readSubject } from './parameters.ts';
import { defineRegistryRoute, type RegistryCall } from './route.ts';

export const SETTING_ROUTES: readonly Route[] = [
  ...routesOf('', 'Registry'),
  ...routesOf('/:subject', 'Subject'),
];

function routesOf(path: string, noun: string): Route[] {
  return [
    defineRegistryRoute({
      method: 'GET',
      url: `/config${path}`,
      operationId: `describe${noun}Config`,
      handle: async (call) =>
        renderConfig(await call.schemas.describeConfig(scopeOf(call), call.query.flag('defaultToGlobal'))),
    }),
    defineRegistryRoute({
      method: 'PUT',
      url: `/config${path}`,
      operationId: `alter${noun}Config`,
      readBody: readConfig,
      isChange: true,
      async handle(call) {
        await call.schemas.alterConfig(scopeOf(call), call.body);
        return call.body;
      },
    }),
    defineRegistryRoute({
      method: 'DELETE',
      url: `/config${path}`,
      operationId: `delete${noun}Config`,
      isChange: true,
      handle: async (call) => renderConfig(await call.schemas.deleteConfig(scopeOf(call))),
    }),
    defineRegistryRoute({
      method: 'GET',
      url: `/mode${path}`,
      operationId: `describe${noun}Mode`,
      handle: async (call) => ({
        mode: await call.schemas.describeMode(scopeOf(call), call.query.flag('defaultToGlobal')),
      }),
    }),
    defineRegistryRoute({
      method: 'PUT',
      url: `/mode${path}`,
      operationId: `set${noun}Mode`,
      readBody: readMode,
      isChange: true,
      async handle(call) {
        await call.schemas.setMode(scopeOf(call), call.body, call.query.flag('force'));
        return { mode: call.body };
      },
    }),
    defineRegistryRoute({
      method: 'DELETE',
      url: `/mode${path}`,
      operationId: `delete${noun}Mode`,
      isChange: true,
      handle: async (call) => ({ mode: await call.schemas.deleteMode(scopeOf(call)) }),
    }),
  ];
}

/** The default context is the whole registry. */
function scopeOf({ params: { subject } }: RegistryCall<unknown>): Scope {
  return subject === undefined || subject === ':.:' ? null : readSubject(subject);
}

function renderConfig({ compatibility, normalize }: SubjectConfig): object {
  return { compatibilityLevel: compatibility, normalize };
}
