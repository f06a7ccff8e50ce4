import { ERRORS, type ErrorCode, type Failure } from '@highwater/protocol';
import { REGISTRY_ERRORS, RegistryError } from '../../core/schemas/registry-error.ts';
import { REGISTRY_MEDIA_TYPE } from '../media-type.ts';
import type { ErrorReply } from '../problem.ts';

const STORE_FAILED = 50001;

const ERROR_CODES: Partial<Record<ErrorCode, number>> = {
  INVALID_SCHEMA: REGISTRY_ERRORS.invalidSchema,
  SASL_AUTHENTICATION_FAILED: 40101,
  TOPIC_AUTHORIZATION_FAILED: 40301,
  CLUSTER_AUTHORIZATION_FAILED: 40301,
  REQUEST_TIMED_OUT: 50002,
};

/** Renders an error in the form of Confluent's API. `failure` is as much of it as the caller may know. */
export function registryErrorReply(error: unknown, { code, message }: Failure): ErrorReply {
  const own = error instanceof RegistryError ? error : undefined;
  const status = own?.httpStatus ?? ERRORS[code].httpStatus;
  const errorCode = own?.errorCode ?? ERROR_CODES[code] ?? (status === 503 ? STORE_FAILED : status);
  return { status, type: REGISTRY_MEDIA_TYPE, body: { error_code: errorCode, message } };
}
