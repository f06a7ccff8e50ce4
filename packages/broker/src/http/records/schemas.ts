import { MAX_RECORDS_PER_WRITE, RECORD_BATCHES_TYPE } from '@highwater/protocol';
import * as Type from 'typebox';
import { MAX_JSON_DEPTH } from '../limits.ts';
import { nullable } from '../schemas.ts';

export const TEXT_FORMATS = ['text', 'base64'] as const;
export const VALUE_FORMATS = ['json', ...TEXT_FORMATS] as const;

export type Format = (typeof VALUE_FORMATS)[number];

const TextFormat = Type.Optional(Type.Enum(TEXT_FORMATS, { description: 'Text if left out.' }));
const Ignored = Type.Optional(
  Type.Unknown({ description: 'Ignored, so that a record that was read can be posted as it is.' }),
);

export const Header = Type.Object(
  { key: Type.String(), value: nullable(Type.String()), keyFormat: TextFormat, valueFormat: TextFormat },
  { additionalProperties: false },
);

const Value = Type.Unknown({
  description: `Any JSON of up to ${MAX_JSON_DEPTH} levels, stored as it is written. Null is a tombstone.`,
});
const ValueFormat = Type.Optional(
  Type.Enum(VALUE_FORMATS, { description: 'JSON if left out. With the others, the value is a string.' }),
);

// The parser tries the names in this order, so the common ones come first.
export const RecordIn = Type.Object(
  {
    value: Value,
    key: Type.Optional(nullable(Type.String())),
    headers: Type.Optional(
      Type.Union([
        Type.Array(Header),
        Type.Object({}, { additionalProperties: nullable(Type.String()) }),
        Type.Null(),
      ]),
    ),
    partition: Type.Optional(nullable(Type.Integer({ minimum: 0 }))),
    timestamp: Type.Optional(
      Type.Union([Type.Integer(), Type.String({ format: 'date-time' }), Type.Null()], {
        description: "Epoch milliseconds, or ISO 8601 with a zone. The broker's time if left out.",
      }),
    ),
    valueFormat: ValueFormat,
    keyFormat: TextFormat,
    topic: Ignored,
    offset: Ignored,
  },
  { additionalProperties: false },
);

export const WriteBody = Type.Object(
  { records: Type.Array(RecordIn, { minItems: 1, maxItems: MAX_RECORDS_PER_WRITE }) },
  { additionalProperties: false },
);

export const WantedFormat = Type.Optional(
  Type.Enum(VALUE_FORMATS, {
    default: 'json',
    description: 'How to return values. One that does not fit falls back from json to text to base64.',
  }),
);

const BatchesReply = Type.String({
  format: 'binary',
  description:
    "For a client that names this type in Accept: a JSON head's length as a 32-bit big-endian number, the head, and uncompressed Kafka record batches. In place of `records`, the head has `partitions: [{topic, partition, sizeBytes}]`, in the order of the batches.",
});

/** Describes a reply with records in both of its representations. */
export function recordsResponse(json: Type.TObject, description: string): object {
  return {
    description,
    content: { 'application/json': { schema: json }, [RECORD_BATCHES_TYPE]: { schema: BatchesReply } },
  };
}

export const RecordOut = Type.Object({
  topic: Type.String(),
  partition: Type.Integer(),
  offset: Type.Integer(),
  timestamp: Type.Integer({ description: 'Epoch milliseconds.' }),
  key: nullable(Type.String()),
  keyFormat: TextFormat,
  value: Value,
  valueFormat: ValueFormat,
  headers: Type.Array(Header),
});
