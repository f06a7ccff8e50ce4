// A record in JSON, as a write sends it and as a read returns it.

import * as Type from 'typebox';
import { MAX_JSON_DEPTH, QUEUE_LIMITS, TEXT_FORMATS, VALUE_FORMATS } from './constants.ts';
import { closed, integer, mapOf, nullable, optional, string, wholeNumber } from './fields.ts';

const TextFormat = optional(Type.Enum(TEXT_FORMATS, { description: 'Text if left out.' }));
const Value = Type.Unknown({
  description: `Any JSON of up to ${MAX_JSON_DEPTH} levels, stored as it is written. Null is a tombstone.`,
});
const ValueFormat = optional(
  Type.Enum(VALUE_FORMATS, { description: 'JSON if left out. With the others, the value is a string.' }),
);
const Time = Type.Union([integer(), Type.String({ format: 'date-time' }), Type.Null()]);
const Timestamp = Type.With(Time, {
  description: "Epoch milliseconds, or ISO 8601 with a zone. The broker's time if left out.",
});
const DeliverAt = Type.With(Time, {
  description:
    'Hold the record back from queues until this time: epoch milliseconds, or ISO 8601 with a zone.',
});
const Ignored = optional(
  Type.Unknown({
    description: 'Ignored, so that a record that was read or received can be posted as it is.',
  }),
);

export const DelayMs = Type.Integer({ minimum: 0, maximum: QUEUE_LIMITS.maxDelayMs });

export const Header = closed({
  key: string(),
  value: nullable(string()),
  keyFormat: TextFormat,
  valueFormat: TextFormat,
});
export type Header = Type.Static<typeof Header>;

// The broker's parser tries the names in this order, so the common ones come first.
export const RecordIn = closed({
  value: Value,
  key: optional(nullable(string())),
  headers: optional(Type.Union([Type.Array(Header), mapOf(nullable(string())), Type.Null()])),
  partition: optional(nullable(wholeNumber())),
  timestamp: optional(Timestamp),
  valueFormat: ValueFormat,
  keyFormat: TextFormat,
  topic: Ignored,
  offset: Ignored,
  delayMs: optional(
    nullable(DelayMs, "Hold the record back from queues for this long, by the broker's clock."),
  ),
  deliverAt: optional(DeliverAt),
  receipt: Ignored,
  attempt: Ignored,
});

export const RecordOut = Type.Object({
  topic: string(),
  partition: integer(),
  offset: integer(),
  timestamp: integer('Epoch milliseconds.'),
  key: nullable(string()),
  keyFormat: TextFormat,
  value: Value,
  valueFormat: ValueFormat,
  headers: Type.Array(Header),
});
export type RecordOut = Type.Static<typeof RecordOut>;
