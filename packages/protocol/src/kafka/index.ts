export {
  type Api,
  advertisedRange,
  type RequestInput,
  type RequestOf,
  type ResponseInput,
  type ResponseOf,
  supportsVersion,
} from './api.ts';
export * from './apis/index.ts';
export { ZERO_UUID } from './codec/fields.ts';
export * from './codec/wire-error.ts';
export * from './consumer-protocol.ts';
export * from './error-codes.ts';
export * from './frame-splitter.ts';
export * from './messages.ts';
