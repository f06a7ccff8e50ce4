// Writes of records to one topic, and transactions over several.

import * as Type from 'typebox';
import { MAX_PREVIEWED_VALUES, MAX_RECORDS_PER_WRITE, TIME_FORMS } from './constants.ts';
import { boolean, closed, integer, nullable, optional, string } from './fields.ts';
import { CommitBody } from './members.ts';
import { Problem } from './problem.ts';
import { DelayMs, RecordIn } from './records.ts';

const ConvertsValues = boolean(
  'Whether the topic enforces Avro or Protobuf, so that readers may get a value in another form than was written.',
);

export const WriteTarget = Type.Object(
  {
    topicId: string(),
    partitionCount: integer(),
    maxMessageBytes: integer(),
    convertsValues: ConvertsValues,
  },
  { description: 'The topic as it is now.' },
);
export type WriteTarget = Type.Static<typeof WriteTarget>;

export const ValuePreviewBody = closed({
  values: Type.Array(string("A value's JSON, as text."), { maxItems: MAX_PREVIEWED_VALUES }),
});

export const ValuePreview = Type.Object(
  {
    convertsValues: ConvertsValues,
    values: Type.Array(
      nullable(string(), 'The JSON that a reader would get, or null if it would get none.'),
      {
        description: 'For the first values, and at least one. It is empty unless the topic converts values.',
      },
    ),
  },
  { description: 'Nothing was stored.' },
);
export type ValuePreview = Type.Static<typeof ValuePreview>;

export const WriteQuery = Type.Object({
  acks: optional(Type.String({ default: 'all', description: 'all (or -1), 1 or 0.' })),
  topicId: optional(string('Refuse the write unless the topic still has this id.')),
  keyField: optional(string('For NDJSON: the member of each value that is its key, such as user.id.')),
  delayMs: optional(
    Type.With(DelayMs, { description: 'For NDJSON: hold every record back from queues for this long.' }),
  ),
  deliverAt: optional(
    string(`For NDJSON: hold every record back from queues until this time: ${TIME_FORMS}.`),
  ),
});

export const WriteBody = closed({
  records: Type.Array(RecordIn, { minItems: 1, maxItems: MAX_RECORDS_PER_WRITE }),
});

const WrittenOffset = Type.Object({
  partition: integer(),
  offset: integer(),
  count: optional(integer('For a body of record batches: how many records in a row start at this offset.')),
});

export const WriteReply = Type.Object(
  { offsets: Type.Array(WrittenOffset) },
  { description: 'Where each record is, in request order.' },
);
export type WriteReply = Type.Static<typeof WriteReply>;

export const RecordOutcome = Type.Object({
  outcome: Type.Enum(['stored', 'rejected', 'unknown']),
  partition: integer(),
  offset: optional(integer()),
  code: optional(string()),
});
export type RecordOutcome = Type.Static<typeof RecordOutcome>;

export const InvalidRecord = Type.Object({
  index: integer('Its place in the request, from 0.'),
  detail: string(),
});
export type InvalidRecord = Type.Static<typeof InvalidRecord>;

const InvalidRecords = optional(
  Type.Array(InvalidRecord, {
    description:
      'The records that are at fault, as for not fitting a schema, in request order. There may be more.',
  }),
);

export const WriteProblem = Type.Object({
  ...Problem.properties,
  invalidRecords: InvalidRecords,
  records: optional(
    Type.Array(RecordOutcome, { description: 'In request order. If it is absent, nothing was stored.' }),
  ),
});
export type WriteProblem = Type.Static<typeof WriteProblem>;

export const GroupCommit = closed(
  { group: string(), member: string(), ...CommitBody.properties },
  "A member's position, which a transaction commits together with its records.",
);
export type GroupCommit = Type.Static<typeof GroupCommit>;

export const TransactionBody = closed({
  records: Type.Array(closed({ ...RecordIn.properties, topic: string() }), {
    maxItems: MAX_RECORDS_PER_WRITE,
  }),
  commit: optional(GroupCommit),
});

export const TransactionReply = Type.Object(
  { offsets: Type.Array(Type.Object({ topic: string(), partition: integer(), offset: integer() })) },
  { description: 'Committed. Where each record is, in request order.' },
);
export type TransactionReply = Type.Static<typeof TransactionReply>;

const Outcome = Type.Enum(['aborted', 'committed', 'unknown'], {
  description: 'What became of this request alone. If it is absent, nothing was begun.',
});

export const TransactionProblem = Type.Object({
  ...Problem.properties,
  outcome: optional(Outcome),
  invalidRecords: InvalidRecords,
});
