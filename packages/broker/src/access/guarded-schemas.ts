// The access rules of the schema registry. A subject is guarded as a topic: `orders-value` and `orders-key` as the
// topic `orders`, and any other subject as the topic of its own name.

import type { Operation } from '@highwater/protocol';
import type { OfferedSchema, SchemaRegistryApi, Scope } from '../core/schemas/api.ts';
import { topicOfSubject } from '../core/schemas/registry.ts';
import type { Caller } from './caller.ts';

export function guardSchemas(api: SchemaRegistryApi, caller: Caller): SchemaRegistryApi {
  const requireOn = (operation: Operation, subject: string): void =>
    caller.require(operation, 'topic', topicOfSubject(subject));
  const isShown = (subject: string): boolean => caller.may('describe', 'topic', topicOfSubject(subject));
  const shown = <Use extends { readonly subject: string }>(uses: Use[]): Use[] =>
    uses.filter(({ subject }) => isShown(subject));
  const requireReferences = ({ references = [] }: OfferedSchema): void => {
    for (const { subject } of references) requireOn('describe', subject);
  };
  /** The client named only an id, so the denial names none of its subjects. */
  const requireSome = (id: number, subjects: readonly string[]): void => {
    if (subjects.some(isShown)) return;
    const denial = caller.whyNot('describe', 'topic', topicOfSubject(subjects[0] ?? ''));
    const message = `${caller.principal} lacks the right "describe" on the topic of any subject that has schema ${id}.`;
    caller.refuse(denial && { ...denial, message });
  };
  /** Anyone who is logged in may read the global settings. */
  const reading =
    <Subject extends Scope, Args extends unknown[], Result>(
      read: (subject: Subject, ...args: Args) => Result,
    ) =>
    (subject: Subject, ...args: Args): Result => {
      if (subject !== null) requireOn('describe', subject);
      return read(subject, ...args);
    };
  const changing =
    <Subject extends Scope, Args extends unknown[], Result>(
      operation: Operation,
      change: (subject: Subject, ...args: Args) => Result,
    ) =>
    (subject: Subject, ...args: Args): Result => {
      if (subject === null) caller.require(operation, 'cluster');
      else requireOn(operation, subject);
      return change(subject, ...args);
    };

  return {
    listSubjects: async (...args) => (await api.listSubjects(...args)).filter(isShown),
    listVersions: reading(api.listVersions),
    listSchemas: async (...args) => shown(await api.listSchemas(...args)),
    describeVersion: reading(api.describeVersion),
    findByMetadata: reading(api.findByMetadata),
    async listReferrers(subject, version) {
      requireOn('describe', subject);
      return shown(await api.listReferrers(subject, version));
    },
    async describeSchema(id, options) {
      const schema = await api.describeSchema(id, options);
      requireSome(schema.id, schema.subjects);
      return { ...schema, subjects: schema.subjects.filter(isShown) };
    },
    async listUses(id) {
      const uses = await api.listUses(id);
      requireSome(
        id,
        uses.map(({ subject }) => subject),
      );
      return shown(uses);
    },
    lookUp(subject, schema, options) {
      requireOn('describe', subject);
      requireReferences(schema);
      return api.lookUp(subject, schema, options);
    },
    whyIncompatible(subject, schema, version) {
      requireOn('describe', subject);
      requireReferences(schema);
      return api.whyIncompatible(subject, schema, version);
    },

    register(subject, schema) {
      // An import chooses ids, which all subjects share.
      if (schema.id === undefined) requireOn('write', subject);
      else caller.require('alterConfigs', 'cluster');
      requireReferences(schema);
      return api.register(subject, schema, ({ isEnforced }) => {
        // A new version changes what the topic accepts, as a change of its settings would.
        if (isEnforced) requireOn('alterConfigs', subject);
      });
    },
    deleteVersion: changing('delete', api.deleteVersion),
    deleteSubject: changing('delete', api.deleteSubject),

    describeConfig: reading(api.describeConfig),
    alterConfig: changing('alterConfigs', api.alterConfig),
    deleteConfig: changing('alterConfigs', api.deleteConfig),
    describeMode: reading(api.describeMode),
    setMode(scope, mode, isForced) {
      if (scope === null || mode === 'IMPORT') caller.require('alterConfigs', 'cluster');
      else requireOn('alterConfigs', scope);
      return api.setMode(scope, mode, isForced);
    },
    deleteMode: changing('alterConfigs', api.deleteMode),
  };
}
