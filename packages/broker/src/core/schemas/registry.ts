import { decodesValues, enforcesSchema } from '@highwater/config';
import type { TopicRecord } from '@highwater/metadata';
import { CatchUpSchemas } from '@highwater/rpc';
import { gauge } from '@highwater/service';
import type { OnceJoined } from '../forwarding/context.ts';
import type { WriteContext } from '../forwarding/write/deliver.ts';
import type { ReadOptions, SchemaDescription, SchemaRegistryApi, VersionDescription } from './api.ts';
import { type SchemaCatalog, type SubjectVersion, valueSubjectOf } from './catalog.ts';
import { type CompatibilityRules, inspect, versionsToCompare, whyIncompatible } from './inspection.ts';
import { type ReaderContext, RegistryReader } from './log/registry-reader.ts';
import { RegistryWriter } from './log/registry-writer.ts';
import { nameOf, RegistryError } from './registry-error.ts';
import { type Deletion, deleteSubject, deleteVersion } from './state/deletion.ts';
import * as queries from './state/queries.ts';
import { findEqual, register } from './state/registration.ts';
import type { RegistryState } from './state/registry-state.ts';
import * as settings from './state/settings.ts';

type RegistryContext = ReaderContext & WriteContext;
type Changes = Pick<
  SchemaRegistryApi,
  'register' | 'deleteVersion' | 'deleteSubject' | 'alterConfig' | 'deleteConfig' | 'setMode' | 'deleteMode'
>;

/** The topic to which a subject belongs under Confluent's `TopicNameStrategy`, or else the subject itself. */
export function topicOfSubject(subject: string): string {
  return subject.replace(/(?<=.)-(key|value)$/, '');
}

/** Puts the registry together. It adds a route, so it must run before the transport listens. */
export function createSchemaRegistry(
  context: RegistryContext,
  onceJoined: OnceJoined,
  stopped: AbortSignal,
): { readonly api: SchemaRegistryApi; readonly catalog: SchemaCatalog } {
  const reader = new RegistryReader(context, onceJoined, stopped);
  context.metrics?.add(() => [
    gauge(
      'highwater_schema_registry_bytes',
      "The size of this broker's copy of the schema registry, as its limit counts it.",
      reader.view?.sizeBytes ?? 0,
    ),
  ]);
  context.transport.handle(CatchUpSchemas, async () => {
    if (reader.isInUse) await reader.catchUp();
    return {};
  });
  return { api: { ...createReads(context, reader), ...createChanges(context, reader) }, catalog: reader };
}

function topicHas(
  { router }: RegistryContext,
  subject: string,
  setting: (topic: TopicRecord) => boolean,
): boolean {
  const topic = router.findTopic(topicOfSubject(subject));
  return topic !== undefined && subject === valueSubjectOf(topic.name) && setting(topic);
}

function rulesOf(context: RegistryContext, state: RegistryState, subject: string): CompatibilityRules {
  return {
    level: settings.configOf(state, subject).compatibility,
    forJson: topicHas(context, subject, decodesValues),
  };
}

function createReads(
  context: RegistryContext,
  reader: RegistryReader,
): Omit<SchemaRegistryApi, keyof Changes> {
  const { schemaEngine } = context;
  const formatted = async <Schema extends SchemaDescription>(
    state: RegistryState,
    schema: Schema,
    options: ReadOptions | undefined,
  ): Promise<Schema> => {
    const source = options?.isSerialized && schema.type === 'PROTOBUF' && state.sourceOf(schema.id);
    return source ? { ...schema, text: await schemaEngine.serialize(source) } : schema;
  };
  const described = (
    state: RegistryState,
    subject: string,
    found: SubjectVersion | undefined,
    options: ReadOptions | undefined,
  ): Promise<VersionDescription> => {
    if (!found) throw new RegistryError('schemaNotFound', `No version of ${nameOf(subject)} matches.`);
    return formatted(state, queries.describeVersion(state, subject, found), options);
  };

  return {
    listSubjects: async (prefix, visibility) =>
      queries.listSubjects(await reader.catchUp(), prefix, visibility),
    listVersions: async (subject, visibility) =>
      queries.requireVersions(await reader.catchUp(), subject, visibility).map(({ version }) => version),
    async listSchemas(prefix, visibility, isLatestOnly) {
      const state = await reader.catchUp();
      return queries.listSubjects(state, prefix, 'all').flatMap((subject) =>
        queries
          .visibleVersions(state, subject, visibility)
          .slice(isLatestOnly ? -1 : 0)
          .map((version) => queries.describeVersion(state, subject, version)),
      );
    },
    async describeVersion(subject, version, options) {
      const state = await reader.catchUp();
      return described(
        state,
        subject,
        queries.findVersion(state, subject, version, options?.visibility ?? 'live'),
        options,
      );
    },
    async findByMetadata(subject, properties, options) {
      const state = await reader.catchUp();
      const wanted = [...properties];
      const found = queries
        .requireVersions(state, subject, options?.visibility ?? 'live')
        .findLast(({ id }) => {
          const own = state.schemas.get(id)?.metadata?.properties;
          return own && wanted.every(([name, value]) => own[name] === value);
        });
      return described(state, subject, found, options);
    },
    async listReferrers(subject, choice) {
      const state = await reader.catchUp();
      const { version } = queries.findVersion(state, subject, choice, choice === 'latest' ? 'live' : 'all');
      return queries
        .referrersOf(state, subject, new Set([version]))
        .filter(({ isDeleted }) => !isDeleted)
        .map((referrer) => queries.describeVersion(state, referrer.subject, referrer));
    },
    async describeSchema(wanted, options) {
      // An id never changes its meaning, so a schema that is known needs no read of the log.
      const { view } = reader;
      const state = view && queries.findSchemaId(view, wanted) !== undefined ? view : await reader.catchUp();
      const id = queries.findSchemaId(state, wanted);
      if (id === undefined) throw queries.schemaNotFound(wanted);
      const subjects = [...(state.subjectsById.get(id) ?? [])];
      return formatted(state, { ...queries.describeSchema(state, id), subjects }, options);
    },
    async listUses(id) {
      const state = await reader.catchUp();
      if (!state.schemas.has(id)) throw queries.schemaNotFound(id);
      return queries.usesOf(state, id);
    },
    async lookUp(subject, offered, options) {
      const state = await reader.catchUp();
      const visibility = options?.visibility ?? 'live';
      queries.requireVersions(state, subject, visibility);
      const schema = await inspect(schemaEngine, state, subject, offered, visibility);
      return described(state, subject, findEqual(state, subject, schema, visibility), options);
    },
    async whyIncompatible(subject, offered, choice) {
      const state = await reader.catchUp();
      const schema = await inspect(schemaEngine, state, subject, offered);
      const versions =
        typeof choice === 'number'
          ? [queries.findVersion(state, subject, choice, 'live')]
          : versionsToCompare(state, subject).slice(0, choice === 'latest' ? 1 : undefined);
      return whyIncompatible(context, state, rulesOf(context, state, subject), schema, versions);
    },
    describeConfig: async (...args) => settings.describeConfig(await reader.catchUp(), ...args),
    describeMode: async (...args) => settings.describeMode(await reader.catchUp(), ...args),
  };
}

function createChanges(context: RegistryContext, reader: RegistryReader): Changes {
  const { schemaEngine } = context;
  const writer = new RegistryWriter(context, reader);
  const deletionOf = (subject: string, isPermanent: boolean): Deletion => ({
    subject,
    isPermanent,
    decodesRecords: topicHas(context, subject, decodesValues),
  });

  return {
    async register(subject, offered, checkNewVersion) {
      const { id, version } = offered;
      const isImport = id !== undefined;
      const visibility = isImport ? 'all' : 'live';
      // Most registrations are those of a producer that starts with a known schema, and need not wait for any change.
      const known = await reader.catchUp();
      const schema = await inspect(schemaEngine, known, subject, offered, visibility);
      const { entries, result } = register(known, { subject, schema, id, version });
      if (entries.length === 0) return result;

      return writer.change(async ({ state, uncleanEpoch }) => {
        const schema = await inspect(schemaEngine, state, subject, offered, visibility);
        const decision = register(state, { subject, schema, id, version, uncleanEpoch });
        if (decision.entries.length === 0) return decision;
        checkNewVersion?.({ isEnforced: topicHas(context, subject, enforcesSchema) });
        if (isImport) return decision;
        const rules = rulesOf(context, state, subject);
        const reasons = await whyIncompatible(
          context,
          state,
          rules,
          schema,
          versionsToCompare(state, subject),
        );
        if (reasons.length === 0) return decision;
        throw new RegistryError(
          'incompatibleSchema',
          `The schema is incompatible with ${nameOf(subject)}, whose level is ${rules.level}. ${reasons.join(' ')}`,
        );
      });
    },
    deleteVersion: (subject, version, isPermanent) =>
      writer.change(({ state }) => deleteVersion(state, deletionOf(subject, isPermanent), version)),
    deleteSubject: (subject, isPermanent) =>
      writer.change(({ state }) => deleteSubject(state, deletionOf(subject, isPermanent))),
    alterConfig: (...args) => writer.change(({ state }) => settings.alterConfig(state, ...args)),
    deleteConfig: (scope) => writer.change(({ state }) => settings.deleteConfig(state, scope)),
    setMode: (...args) => writer.change(({ state }) => settings.setMode(state, ...args)),
    deleteMode: (scope) => writer.change(({ state }) => settings.deleteMode(state, scope)),
  };
}
