import type { Decoded, Encodable, Shape } from './codec/fields.ts';
import { MessageCodec } from './codec/message-codec.ts';

interface ApiFacts {
  readonly name: string;
  readonly key: number;
  readonly minVersion: number;
  readonly maxVersion: number;
  /** Set where ApiVersions must list versions that are refused on arrival. */
  readonly advertisedMinVersion?: number;
  readonly flexibleSince: number;
}

export interface Api<Request extends Shape = Shape, Response extends Shape = Shape> extends ApiFacts {
  readonly request: MessageCodec<Request>;
  readonly response: MessageCodec<Response>;
}

/** As decoded: every field is there, with its default if the version lacks it. */
export type RequestOf<A extends Api> = Decoded<A['request']['shape']>;
export type ResponseOf<A extends Api> = Decoded<A['response']['shape']>;
/** To encode: a field that has a default, or that some version lacks, may be left out. */
export type RequestInput<A extends Api> = Encodable<A['request']['shape']>;
export type ResponseInput<A extends Api> = Encodable<A['response']['shape']>;

export function defineApi<Request extends Shape, Response extends Shape>(
  declaration: ApiFacts & { readonly request: Request; readonly response: Response },
): Api<Request, Response> {
  return {
    ...declaration,
    request: new MessageCodec(declaration.request, declaration.flexibleSince),
    response: new MessageCodec(declaration.response, declaration.flexibleSince),
  };
}

export function supportsVersion(api: Api, version: number): boolean {
  return version >= api.minVersion && version <= api.maxVersion;
}

/** The API's entry in an ApiVersions response. */
export function advertisedRange(api: Api): { apiKey: number; minVersion: number; maxVersion: number } {
  return {
    apiKey: api.key,
    minVersion: api.advertisedMinVersion ?? api.minVersion,
    maxVersion: api.maxVersion,
  };
}
