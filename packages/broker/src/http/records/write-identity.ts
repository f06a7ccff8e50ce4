import { createHash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { KEY_RETENTIONS, MAX_NAME_LENGTH } from '@highwater/protocol';
import * as Type from 'typebox';
import type { Acks, KeyIdentity, WriteIdentity } from '../../core/api.ts';
import { badParameter, wholeNumber } from '../query.ts';
import { invalidRequest } from '../wording.ts';
import type { ParsedWrite } from './parsed-write.ts';

const KEY_FORM = `1 to ${MAX_NAME_LENGTH} printable ASCII characters, such as a UUID`;
const SEQUENCES_FORM =
  'partition:epoch:baseSequence for each partition once, joined by commas, with epochs below 2^15 and sequences below 2^31';
const FINGERPRINT_LENGTH = 22;
/** A string of RFC 8941, which is how the IETF's draft of the header spells a key. */
const QUOTED_KEY = /^"((?:[^"\\]|\\["\\])*)"$/;

export const KeyRetentionHeader = Type.Optional(
  Type.String({
    description: '`full`, the default, or `short` for a key that will not be repeated after 30 minutes.',
  }),
);

export const IdentityHeaders = Type.Object({
  'idempotency-key': Type.Optional(
    Type.String({ description: `Makes a repeat of this request store only what is missing: ${KEY_FORM}.` }),
  ),
  'idempotency-key-retention': KeyRetentionHeader,
  'producer-id': Type.Optional(
    Type.Integer({
      minimum: 0,
      description: 'With Producer-Sequences, in place of a key: random, below 2^53.',
    }),
  ),
  'producer-sequences': Type.Optional(Type.String({ description: `Use ${SEQUENCES_FORM}.` })),
});

type Identify = (body: Buffer, write: ParsedWrite) => WriteIdentity;
type IdentifyByKey = (body: Buffer) => KeyIdentity;

/**
 * Checks the headers before the body is asked for, and returns a function that makes the identity from the body.
 * `reading` is all else in the request that decides which records the body becomes.
 */
export function readIdentity(
  request: IncomingMessage,
  acks: Acks,
  reading: readonly unknown[],
): Identify | undefined {
  const key = singleHeader(request, 'idempotency-key');
  const producerId = singleHeader(request, 'producer-id');
  const sequences = request.headers['producer-sequences'] as string | undefined;
  if (producerId === undefined && sequences === undefined)
    return key === undefined ? undefined : byKey(request, key, acks, reading);
  if (key !== undefined) throw invalidRequest('Send Idempotency-Key or Producer-Id, not both.');
  if (producerId === undefined || sequences === undefined)
    throw invalidRequest('Producer-Id and Producer-Sequences go together. Send both or neither.');
  return bySequence(producerId, sequences);
}

/** Like `readIdentity`, for a request that may have an `Idempotency-Key` but no producer's sequences. */
export function readKeyIdentity(request: IncomingMessage): IdentifyByKey | undefined {
  if (request.headers['producer-id'] !== undefined || request.headers['producer-sequences'] !== undefined)
    throw invalidRequest('Producer-Id and Producer-Sequences are for plain writes. Use Idempotency-Key.');
  const key = singleHeader(request, 'idempotency-key');
  return key === undefined ? undefined : byKey(request, key, 'all', []);
}

function singleHeader(request: IncomingMessage, name: string): string | undefined {
  if (request.headers[name] === undefined) return undefined;
  const [text, second] = request.headersDistinct[name] ?? [];
  if (second !== undefined) throw invalidRequest(`The header ${name} is given more than once.`);
  return text;
}

function byKey(
  request: IncomingMessage,
  spelling: string,
  acks: Acks,
  reading: readonly unknown[],
): IdentifyByKey {
  const key = QUOTED_KEY.exec(spelling)?.[1]?.replace(/\\(.)/g, '$1') ?? spelling;
  if (key.length > MAX_NAME_LENGTH || !/^[ -~]+$/.test(key))
    throw badParameter('Idempotency-Key', spelling, KEY_FORM);
  const asked = singleHeader(request, 'idempotency-key-retention') ?? 'full';
  const retention = KEY_RETENTIONS.find((choice) => choice === asked);
  if (!retention) throw badParameter('Idempotency-Key-Retention', asked, KEY_RETENTIONS.join(' or '));
  if (acks === 0)
    throw invalidRequest(
      'Idempotency-Key cannot be used with acks=0, which never tells what was stored. Use acks=all.',
    );
  return (body) => {
    const hash = createHash('sha256').update(JSON.stringify(reading)).update(body);
    const fingerprint = hash.digest('base64url').slice(0, FINGERPRINT_LENGTH);
    return { kind: 'key', key, spelling, retention, fingerprint };
  };
}

function bySequence(idText: string, sequences: string): Identify {
  const producerId = wholeNumber(idText);
  if (producerId === undefined) throw badParameter('Producer-Id', idText, 'a whole number below 2^53');
  const partitions = new Map<number, { producerEpoch: number; baseSequence: number }>();
  for (const entry of sequences.split(',')) {
    const fields = /^\s*(\d{1,9}):(\d+):(\d+)\s*$/.exec(entry)?.slice(1).map(Number);
    const [partition = 0, producerEpoch = 0, baseSequence = 0] = fields ?? [];
    if (!fields || partitions.has(partition) || producerEpoch >= 2 ** 15 || baseSequence >= 2 ** 31)
      throw badParameter('An entry of Producer-Sequences', entry, SEQUENCES_FORM);
    partitions.set(partition, { producerEpoch, baseSequence });
  }
  return (_body, write) => {
    const stray = write.records.findIndex(
      ({ partition }) => partition === undefined || !partitions.has(partition),
    );
    if (stray !== -1)
      throw invalidRequest(
        `${write.locate(stray)}: each record must name a partition that Producer-Sequences lists.`,
      );
    return { kind: 'sequence', producerId, partitions };
  };
}
