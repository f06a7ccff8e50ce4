// The steps of a request that need a schema's format, and so wait for a worker thread.

import { HighwaterError } from '@highwater/protocol';
import { fingerprintOf, type SchemaInspector, type SchemaSource } from '@highwater/schemas';
import type { BrokerContext } from '../context.ts';
import type { CompatibilityLevel, OfferedSchema, Visibility } from './api.ts';
import type { SubjectVersion } from './catalog.ts';
import { nameOf, RegistryError } from './registry-error.ts';
import type { ResolvedReference } from './state/entries.ts';
import { pickVersion, visibleVersions } from './state/queries.ts';
import { checkSourceSize, withReferences } from './state/references.ts';
import type { ParsedSchema } from './state/registration.ts';
import type { RegistryState } from './state/registry-state.ts';
import { configOf } from './state/settings.ts';

const MAX_REASONS = 20;
const BYTE_ORDER_MARK = /^\ufeff/;
/** What shows that a schema which is not valid Avro was meant as another type. */
const LOOKS = {
  PROTOBUF: /^\s*(syntax|edition|package|message|\/\/)/,
  JSON: /"(\$schema|properties)"\s*:|"type"\s*:\s*"object"/,
};

export interface CompatibilityRules {
  readonly level: CompatibilityLevel;
  /** Whether HTTP clients write or read the subject's values as JSON. */
  readonly forJson: boolean;
}

/** `visibility` says which versions the schema may refer to. */
export async function inspect(
  inspector: SchemaInspector,
  state: RegistryState,
  subject: string,
  offered: OfferedSchema,
  visibility: Visibility = 'live',
): Promise<ParsedSchema> {
  const { type, metadata } = offered;
  const references = resolveReferences(state, offered, visibility);
  const isNormalized = offered.normalize || configOf(state, subject).normalize === true;
  const given = withReferences(state.schemas, {
    type,
    text: offered.text.replace(BYTE_ORDER_MARK, ''),
    references,
  });
  checkSourceSize(given);
  const parsed = await inspector.parse(given).catch((error: unknown) => {
    throw withTypeAdvice(error, given);
  });
  const source = { ...given, text: isNormalized ? parsed.normalizedText : parsed.text };
  // The stored text can be longer than the offered one, as when a Protobuf descriptor is written out.
  checkSourceSize(source);
  const sorted = references.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  const kept = isNormalized ? sorted : references;
  return {
    type,
    text: source.text,
    references: kept,
    metadata,
    fingerprint: fingerprintOf(type, source.text, kept),
    normalizedFingerprint: fingerprintOf(type, parsed.normalizedText, sorted),
    isNormalized,
  };
}

/** Avro is the default type, so a forgotten `schemaType` would otherwise give a puzzling error. */
function withTypeAdvice(error: unknown, { type, text }: SchemaSource): unknown {
  if (type !== 'AVRO' || !(error instanceof HighwaterError) || error.code !== 'INVALID_SCHEMA') return error;
  const [meant] = Object.entries(LOOKS).find(([, look]) => look.test(text)) ?? [];
  if (!meant) return error;
  const advice = `It was read as Avro, which is the default. Did you mean to add "schemaType": "${meant}"?`;
  return new HighwaterError(error.code, `${error.message} ${advice}`);
}

function resolveReferences(
  state: RegistryState,
  { type, references = [] }: OfferedSchema,
  visibility: Visibility,
): ResolvedReference[] {
  const names = new Set<string>();
  return references.map(({ name, subject, version }) => {
    const refuse = (fault: string): RegistryError =>
      new RegistryError('invalidSchema', `The reference ${JSON.stringify(name)} ${fault}.`);
    if (names.has(name)) throw refuse('is given twice');
    names.add(name);
    const found = pickVersion(
      visibleVersions(state, subject, version === 'latest' ? 'live' : visibility),
      version,
    );
    if (!found) throw refuse(`is to ${nameOf(subject, version)}, which does not exist`);
    const otherType = state.schemas.get(found.id)?.type;
    if (otherType !== type) throw refuse(`is to a schema of type ${otherType}, and this one is ${type}`);
    return { name, subject, version: found.version, id: found.id };
  });
}

/** The live versions with which a new one must be compatible, the latest first. */
export function versionsToCompare(state: RegistryState, subject: string): SubjectVersion[] {
  const versions = visibleVersions(state, subject, 'live').reverse();
  return configOf(state, subject).compatibility.endsWith('_TRANSITIVE') ? versions : versions.slice(0, 1);
}

/** Gives the reasons for the first of the versions that the schema is not compatible with. */
export async function whyIncompatible(
  { schemaEngine: inspector, clock, config }: BrokerContext,
  state: RegistryState,
  { level, forJson }: CompatibilityRules,
  schema: ParsedSchema,
  versions: readonly SubjectVersion[],
): Promise<string[]> {
  const source = withReferences(state.schemas, schema);
  const isBackward = /^(BACKWARD|FULL)/.test(level);
  const isForward = /^(FORWARD|FULL)/.test(level);
  const deadlineMs = clock.monotonicMs() + config['request.timeout.ms'];
  for (const { version, id } of versions) {
    // Each comparison has its own time limit, but a transitive level can call for thousands.
    if (clock.monotonicMs() >= deadlineMs)
      throw new RegistryError(
        'notPermitted',
        `Comparing the schema with ${versions.length} versions takes longer than request.timeout.ms. Delete old versions, or use a level that is not transitive.`,
      );
    const old = state.sourceOf(id);
    if (!old) continue;
    const backward = isBackward ? await inspector.whyCannotRead(source, old, forJson) : [];
    const forward = isForward ? await inspector.whyCannotRead(old, source, forJson) : [];
    const reasons = [
      ...backward.map((reason) => `The new schema cannot read what version ${version} wrote: ${reason}`),
      ...forward.map((reason) => `Version ${version} cannot read what the new schema writes: ${reason}`),
    ];
    if (reasons.length > 0) return reasons.slice(0, MAX_REASONS).map((reason) => reason.replace(/\.?$/, '.'));
  }
  return [];
}
