import { type ErrorCode, HighwaterError } from '@highwater/protocol';

/** The `error_code` of each refusal in Confluent's API. Its first three digits are the HTTP status. */
export const REGISTRY_ERRORS = {
  subjectNotFound: 40401,
  versionNotFound: 40402,
  schemaNotFound: 40403,
  subjectSoftDeleted: 40404,
  subjectNotSoftDeleted: 40405,
  versionSoftDeleted: 40406,
  versionNotSoftDeleted: 40407,
  configNotFound: 40408,
  modeNotFound: 40409,
  incompatibleSchema: 40901,
  invalidSchema: 42201,
  invalidVersion: 42202,
  invalidCompatibility: 42203,
  invalidMode: 42204,
  notPermitted: 42205,
  referenceExists: 42206,
  invalidSubject: 42208,
  schemaTooLarge: 42209,
  invalidRuleSet: 42210,
} as const;

export class RegistryError extends HighwaterError {
  readonly errorCode: number;
  readonly httpStatus: number;

  constructor(reason: keyof typeof REGISTRY_ERRORS, message: string) {
    const httpStatus = Math.floor(REGISTRY_ERRORS[reason] / 100);
    const code: ErrorCode = httpStatus === 404 ? 'RESOURCE_NOT_FOUND' : 'INVALID_REQUEST';
    super(code, message);
    this.errorCode = REGISTRY_ERRORS[reason];
    this.httpStatus = httpStatus;
  }
}

/** Names a subject, or one of its versions, in the middle of a message. */
export function nameOf(subject: string, version?: number | 'latest'): string {
  return `${version === undefined ? '' : `version ${version} of `}subject ${JSON.stringify(subject)}`;
}

export function subjectNotFound(subject: string): RegistryError {
  return new RegistryError('subjectNotFound', `There is no ${nameOf(subject)}.`);
}
