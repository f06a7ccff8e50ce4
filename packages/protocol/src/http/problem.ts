// The body of an error reply, in the format of RFC 9457.

import * as Type from 'typebox';
import { ERRORS } from '../errors.ts';
import { boolean, integer, string } from './fields.ts';

export const Problem = Type.Object({
  title: string(),
  status: integer(),
  code: Type.String({ enum: Object.keys(ERRORS) }),
  retriable: boolean('Whether the same request can succeed later.'),
  detail: string('What is wrong, and what to do.'),
});
export type Problem = Type.Static<typeof Problem>;
