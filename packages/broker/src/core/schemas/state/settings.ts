// The config and the mode of each subject, and of the whole registry.

import type { CompatibilityLevel, Mode, Scope, SubjectConfig } from '../api.ts';
import { nameOf, RegistryError } from '../registry-error.ts';
import type { Decision } from './decision.ts';
import { listSubjects, visibleVersions } from './queries.ts';
import type { RegistryState } from './registry-state.ts';

export function configOf(
  { configs }: RegistryState,
  scope: Scope,
): SubjectConfig & { readonly compatibility: CompatibilityLevel } {
  const [own, global] = [configs.get(scope), configs.get(null)];
  return {
    compatibility: own?.compatibility ?? global?.compatibility ?? 'BACKWARD',
    normalize: own?.normalize ?? global?.normalize,
  };
}

export function modeOf({ modes }: RegistryState, scope: Scope): Mode {
  const global = modes.get(null) ?? 'READWRITE';
  return global === 'READONLY_OVERRIDE' ? global : (modes.get(scope) ?? global);
}

export function describeConfig(state: RegistryState, scope: Scope, defaultsToGlobal: boolean): SubjectConfig {
  if (scope === null || defaultsToGlobal || state.configs.has(scope)) return configOf(state, scope);
  throw new RegistryError(
    'configNotFound',
    `No config is set for ${nameOf(scope)}, so the global one applies.`,
  );
}

export function describeMode(state: RegistryState, scope: Scope, defaultsToGlobal: boolean): Mode {
  if (scope === null || defaultsToGlobal || state.modes.has(scope)) return modeOf(state, scope);
  throw new RegistryError('modeNotFound', `No mode is set for ${nameOf(scope)}, so the global one applies.`);
}

export function checkWritable(state: RegistryState, scope: Scope): void {
  const mode = modeOf(state, scope);
  if (mode === 'READONLY' || mode === 'READONLY_OVERRIDE')
    throw new RegistryError(
      'notPermitted',
      `The mode of ${scopeName(scope)} is ${mode}, so it cannot be changed.`,
    );
}

export function alterConfig(state: RegistryState, scope: Scope, change: SubjectConfig): Decision<void> {
  checkWritable(state, scope);
  const old = state.configs.get(scope);
  const { compatibility = old?.compatibility, normalize = old?.normalize } = change;
  const isSame = compatibility === old?.compatibility && normalize === old?.normalize;
  const value = { compatibility, normalize };
  return { entries: isSame ? [] : [{ kind: 'config', subject: scope, value }], result: undefined };
}

export function deleteConfig(state: RegistryState, scope: Scope): Decision<SubjectConfig> {
  checkWritable(state, scope);
  const isSet = state.configs.has(scope);
  if (!isSet && scope !== null)
    throw new RegistryError('subjectNotFound', `No config is set for ${nameOf(scope)}.`);
  return {
    entries: isSet ? [{ kind: 'config', subject: scope, value: null }] : [],
    result: configOf(state, scope),
  };
}

export function setMode(state: RegistryState, scope: Scope, mode: Mode, isForced: boolean): Decision<void> {
  if (mode === 'IMPORT' && !isForced && modeOf(state, scope) !== mode) {
    const existing = scope === null ? listSubjects(state, '', 'live') : visibleVersions(state, scope, 'live');
    if (existing.length > 0)
      throw new RegistryError(
        'notPermitted',
        `An import cannot begin, since ${scopeName(scope)} has schemas. Add force=true to import beside them.`,
      );
  }
  const isSame = state.modes.get(scope) === mode;
  return { entries: isSame ? [] : [{ kind: 'mode', subject: scope, value: { mode } }], result: undefined };
}

export function deleteMode(state: RegistryState, scope: Scope): Decision<Mode> {
  const mode = state.modes.get(scope);
  if (mode) return { entries: [{ kind: 'mode', subject: scope, value: null }], result: mode };
  if (scope === null) return { entries: [], result: modeOf(state, scope) };
  throw new RegistryError('subjectNotFound', `No mode is set for ${nameOf(scope)}.`);
}

function scopeName(scope: Scope): string {
  return scope === null ? 'the registry' : nameOf(scope);
}
