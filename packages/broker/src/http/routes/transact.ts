import {
  ERRORS,
  type Failure,
  HighwaterError,
  TransactionError,
  type TransactionOutcome,
} from '@highwater/protocol';
import { TransactionBody, TransactionProblem, TransactionReply } from '@highwater/protocol/http';
import * as Type from 'typebox';
import { InvalidRecordError } from '../../core/invalid-record-error.ts';
import { bodyFormat, JSON_REPLY_TYPE } from '../media-type.ts';
import { ExtendedProblem, listInvalidRecords } from '../problem.ts';
import { type ParsedTransaction, parseTransaction } from '../records/parse-transaction.ts';
import { renderOffsets } from '../records/render-offsets.ts';
import { withTraceContext } from '../records/trace-context.ts';
import { KeyRetentionHeader, readKeyIdentity } from '../records/write-identity.ts';
import { defineRoute, problemResponse } from '../route.ts';
import { checkGroupNames } from './params.ts';

export const transact = defineRoute({
  method: 'POST',
  url: '/v1/transactions',
  operationId: 'transact',
  summary: "Write to several topics and commit a group's position, all or nothing",
  headers: Type.Object({
    'idempotency-key': Type.Optional(
      Type.String({
        description: 'A repeat of this request commits at most once, and gets the same offsets.',
      }),
    ),
    'idempotency-key-retention': KeyRetentionHeader,
  }),
  rawBody: TransactionBody,
  response: { 200: TransactionReply, default: problemResponse(TransactionProblem) },
  async handle({ reply }, { api, clock, uploads, recordMemory, explain }) {
    const { request } = reply;
    let parsed: ParsedTransaction | undefined;
    let isBegun = false;
    try {
      bodyFormat(request.headers, ['json']);
      const identify = readKeyIdentity(request.raw);
      const { body, transfer } = await uploads.receive(reply.raw);
      try {
        const result = await recordMemory.run(
          body.length,
          () => withTraceContext(parseTransaction(body, clock.wallMs()), request.headers),
          (transaction) => {
            parsed = transaction;
            const { records, topics, commit } = transaction;
            if (commit) checkGroupNames(commit);
            isBegun = true;
            return api.transact({ records, topics, commit, identity: identify?.(body) });
          },
        );
        reply.header('content-type', JSON_REPLY_TYPE);
        return renderOffsets(result, parsed?.topics);
      } finally {
        transfer.release();
      }
    } catch (error) {
      const failure = explain(error, request);
      // An unexpected error may have come at any step of the transaction, so the outcome is unknown.
      const assumed = isBegun && !(error instanceof HighwaterError) ? 'unknown' : 'aborted';
      const outcome = error instanceof TransactionError ? error.outcome : assumed;
      const repeatIsSafe = parsed?.commit !== undefined || request.headers['idempotency-key'] !== undefined;
      const where = error instanceof InvalidRecordError ? `${parsed?.locate(error.recordIndex)}: ` : '';
      throw problemOf({ code: failure.code, message: where + failure.message }, outcome, repeatIsSafe, error);
    }
  },
});

function problemOf(
  { code, message }: Failure,
  outcome: TransactionOutcome,
  repeatIsSafe: boolean,
  cause: unknown,
): ExtendedProblem {
  if (outcome === 'aborted')
    return new ExtendedProblem(code, `${message} This request committed nothing.`, {
      outcome,
      ...listInvalidRecords(cause),
    });
  // A client that repeats whatever is retriable must not commit twice.
  const members = { outcome, retriable: ERRORS[code].retriable && repeatIsSafe };
  const fate =
    outcome === 'committed'
      ? 'has committed, and will be readable once its partitions are back'
      : 'may have committed, whole';
  return new ExtendedProblem(code, `${message} The transaction ${fate}.`, members);
}
