import { ERRORS } from '@highwater/protocol';
import * as Type from 'typebox';

export const PROBLEM_MEDIA_TYPE = 'application/problem+json';

export function nullable<Schema extends Type.TSchema>(schema: Schema): Type.TUnion<[Schema, Type.TNull]> {
  return Type.Union([schema, Type.Null()]);
}

export const Problem = Type.Object({
  title: Type.String(),
  status: Type.Integer(),
  code: Type.String({ enum: Object.keys(ERRORS) }),
  retriable: Type.Boolean({ description: 'Whether the same request can succeed later.' }),
  detail: Type.String({ description: 'What is wrong, and what to do.' }),
});

export function problemResponse(schema: Type.TSchema = Problem): object {
  return { description: 'A refusal or a failure.', content: { [PROBLEM_MEDIA_TYPE]: { schema } } };
}

export const TopicParams = Type.Object({ topic: Type.String() });

export const Config = Type.Object(
  {
    config: Type.Array(
      Type.Object({
        key: Type.String(),
        value: nullable(Type.String()),
        source: Type.Enum(['topic', 'broker', 'default']),
      }),
    ),
  },
  { description: 'Every setting, and where its value comes from. A secret or unset one is null.' },
);
