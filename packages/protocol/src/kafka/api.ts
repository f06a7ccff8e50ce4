import type { Decoded, Encodable, Shape } from './codec/fields.ts';
import { MessageCodec } from './codec/message-codec.ts';

interface ApiFacts {
  /** The name and the key are those of Kafka's `ApiKeys`. */
  readonly name: string;
  readonly key: number;
  readonly minVersion: number;
  readonly maxVersion: number;
  /** Set this where ApiVersions must list versions that the broker then refuses. */
  readonly advertisedMinVersion?: number;
  /** The first version with compact lengths and tagged fields (KIP-482), or `NEVER`. */
  readonly flexibleSince: number;
}

export interface Api<Request extends Shape = Shape, Response extends Shape = Shape> extends ApiFacts {
  readonly request: MessageCodec<Request>;
  readonly response: MessageCodec<Response>;
}

/** A decoded request. Every field is present, with its default if the request's version lacks it. */
export type RequestOf<A extends Api> = Decoded<A['request']['shape']>;
export type ResponseOf<A extends Api> = Decoded<A['response']['shape']>;
/** A request to encode. A field that has a default, or that some version lacks, may be left out. */
export type RequestInput<A extends Api> = Encodable<A['request']['shape']>;
export type ResponseInput<A extends Api> = Encodable<A['response']['shape']>;

/**
 * Declares one Kafka API in all its versions, as a pair of Kafka's `*Request.json` and `*Response.json` files does.
 * The codecs and the TypeScript types are both derived from the declaration. The codec tests cover each version of every API that
 * `apis/index.ts` exports. CONTRIBUTING.md has the steps for adding an API.
 */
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

/** Returns the API's entry in an ApiVersions response. */
export function advertisedRange(api: Api): { apiKey: number; minVersion: number; maxVersion: number } {
  return {
    apiKey: api.key,
    minVersion: api.advertisedMinVersion ?? api.minVersion,
    maxVersion: api.maxVersion,
  };
}
