import type { SchemaType } from '@highwater/schemas';

export const COMPATIBILITY_LEVELS = [
  'NONE',
  'BACKWARD',
  'BACKWARD_TRANSITIVE',
  'FORWARD',
  'FORWARD_TRANSITIVE',
  'FULL',
  'FULL_TRANSITIVE',
] as const;
export type CompatibilityLevel = (typeof COMPATIBILITY_LEVELS)[number];

export const MODES = ['READWRITE', 'READONLY', 'READONLY_OVERRIDE', 'IMPORT'] as const;
export type Mode = (typeof MODES)[number];

export const REGISTRY_LIMITS = {
  /** Every broker that uses the registry holds all of it in memory. */
  maxBytes: 64 * 1024 * 1024,
  /** A subject is deleted in one batch, which has a record for each version. */
  maxVersionsPerSubject: 10_000,
  maxSubjectBytes: 512,
  maxMetadataBytes: 64 * 1024,
  maxWaitingChanges: 1000,
  /** The wire format has an id as an int32, and clients hold a version in one. */
  maxNumber: 2 ** 31 - 1,
} as const;

/** A subject, or null for the whole registry. */
export type Scope = string | null;
export type VersionChoice = number | 'latest';
/** Which versions count: those that are not soft-deleted, those that are, or both. */
export type Visibility = 'live' | 'deleted' | 'all';

export interface SchemaReference {
  readonly name: string;
  readonly subject: string;
  readonly version: number;
}

export interface SchemaMetadata {
  readonly tags?: Readonly<Record<string, readonly string[]>> | undefined;
  readonly properties?: Readonly<Record<string, string>> | undefined;
}

/** A schema as a client offers it. */
export interface OfferedSchema {
  readonly type: SchemaType;
  readonly text: string;
  readonly references?: readonly (Omit<SchemaReference, 'version'> & { readonly version: VersionChoice })[];
  readonly metadata?: SchemaMetadata | undefined;
  readonly normalize?: boolean | undefined;
}

export interface Registration extends OfferedSchema {
  /** Only an import gives an id. */
  readonly id?: number | undefined;
  readonly version?: number | undefined;
}

export interface SchemaDescription {
  readonly id: number;
  /** A hash of the schema with its references and its metadata. */
  readonly guid: string;
  readonly type: SchemaType;
  readonly text: string;
  readonly references: readonly SchemaReference[];
  readonly metadata?: SchemaMetadata | undefined;
}

/** One version of one subject. */
export interface SchemaUse {
  readonly subject: string;
  readonly version: number;
  readonly isDeleted: boolean;
}

export interface VersionDescription extends SchemaDescription, SchemaUse {}

export interface ReadOptions {
  /** The default is `live`. */
  readonly visibility?: Visibility | undefined;
  /** Gives a Protobuf schema as its descriptor, in base64. */
  readonly isSerialized?: boolean | undefined;
}

export interface SubjectConfig {
  readonly compatibility?: CompatibilityLevel | undefined;
  readonly normalize?: boolean | undefined;
}

/** Is called before a registration adds a version, and may throw to refuse that. */
export type VersionCheck = (subject: { readonly isEnforced: boolean }) => void;

/**
 * The schema registry, as any broker answers for it. A read sees every change that was answered before it began, and
 * a change is answered once it is committed. Refusals are `RegistryError`s.
 */
export interface SchemaRegistryApi {
  listSubjects(prefix: string, visibility: Visibility): Promise<string[]>;
  listVersions(subject: string, visibility: Visibility): Promise<number[]>;
  /** Lists the versions of all subjects with the prefix. */
  listSchemas(prefix: string, visibility: Visibility, isLatestOnly: boolean): Promise<VersionDescription[]>;
  describeVersion(
    subject: string,
    version: VersionChoice,
    options?: ReadOptions,
  ): Promise<VersionDescription>;
  /** Finds the latest version whose metadata has all the properties. */
  findByMetadata(
    subject: string,
    properties: ReadonlyMap<string, string>,
    options?: ReadOptions,
  ): Promise<VersionDescription>;
  /** Lists the live versions that refer to this one. */
  listReferrers(subject: string, version: VersionChoice): Promise<VersionDescription[]>;
  /** Takes an id or a guid. A schema that this broker knows is served even while the registry's partition is offline. */
  describeSchema(
    id: number | string,
    options?: ReadOptions,
  ): Promise<SchemaDescription & { readonly subjects: readonly string[] }>;
  /** Lists the versions that have the schema, soft-deleted ones too. */
  listUses(id: number): Promise<SchemaUse[]>;
  lookUp(subject: string, schema: OfferedSchema, options?: ReadOptions): Promise<VersionDescription>;
  /** Without a version, the schema is compared with those that a registration would compare it with. */
  whyIncompatible(subject: string, schema: OfferedSchema, version?: VersionChoice): Promise<string[]>;

  /** Adds no version if the subject has the schema already. */
  register(
    subject: string,
    schema: Registration,
    checkNewVersion?: VersionCheck,
  ): Promise<VersionDescription>;
  /** Resolves to the version. Only a soft-deleted one can be deleted permanently. */
  deleteVersion(subject: string, version: VersionChoice, isPermanent: boolean): Promise<number>;
  deleteSubject(subject: string, isPermanent: boolean): Promise<number[]>;

  /** A subject with no settings of its own is refused, unless `defaultsToGlobal` is set. */
  describeConfig(scope: Scope, defaultsToGlobal: boolean): Promise<SubjectConfig>;
  /** Settings that are left out stay as they are. */
  alterConfig(scope: Scope, config: SubjectConfig): Promise<void>;
  /** Resolves to the settings as they were. */
  deleteConfig(scope: Scope): Promise<SubjectConfig>;
  describeMode(scope: Scope, defaultsToGlobal: boolean): Promise<Mode>;
  /** Unless it is forced, an import can begin only where there are no schemas. */
  setMode(scope: Scope, mode: Mode, isForced: boolean): Promise<void>;
  deleteMode(scope: Scope): Promise<Mode>;
}
