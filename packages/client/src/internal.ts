// The parts of the client that Streams, Connect and the command-line tools are built on. Users cannot import this entry point.
export {
  checkTopicName,
  DELIVER_AT_HEADER,
  DELIVER_AT_PATTERN,
  messageOf,
  partitionForKey,
} from '@highwater/protocol/portable';
export { checkNumbers, invalidConfig, isWholeNumber, silencePromise } from './checks.ts';
export { Connection } from './connection.ts';
export { Membership, type PollReply } from './consumer/membership.ts';
export { type ConsumerSettings, consumerSettings } from './consumer/settings.ts';
export { keyOf, type RecordPage, readPage } from './consumer/source.ts';
export { bytesOf, decodeHeader, decodeRecord, type WireRecord } from './consumer/wire-record.ts';
export { parseJson, stringifyJson } from './json.ts';
export {
  AUTH_OPTIONS,
  CONNECTION_OPTIONS,
  checkOptionNames,
  type OptionNames,
  TOPIC_OPTIONS,
} from './option-names.ts';
export { memberPath, topicPath } from './paths.ts';
export { type EncodedRecord, encodeRecord, RECORD_FIELDS } from './producer/encode-record.ts';
export { knownCode } from './refusals.ts';
export {
  backoffMs,
  hasCode,
  isAccessFault,
  isRetriable,
  nextLoopTick,
  pause,
  retryFor,
  retryWithin,
} from './retry.ts';
export { isTopic, topicNameOf } from './topic.ts';
export {
  activeContext,
  contextOfHeaders,
  inContext,
  isTracing,
  outsideTraces,
  type TraceContext,
  withTraceHeaders,
} from './tracing/context.ts';
export { inBatchSpan, inProcessSpan } from './tracing/spans.ts';
export { checkReadBack, ReadBack, type TypedValue } from './typed/read-back.ts';
export { isPlainObject } from './typed/same-data.ts';
export { typedDeserializer, typedSerializer } from './typed/serialization.ts';
export { validateValue, validateValueNow } from './typed/validation.ts';
