import pg from 'pg';
import { BinaryReader } from 'pg-logical-replication/dist/output-plugins/pgoutput/binary-reader.js';
import type { Message } from 'pg-logical-replication/dist/output-plugins/pgoutput/pgoutput.types.js';
import { PgoutputParser } from 'pg-logical-replication/dist/output-plugins/pgoutput/pgoutput-parser.js';
import { encoderOf, textOf } from './rows.ts';
import type { Session } from './session.ts';

const STATUS_INTERVAL_MS = 1_000;
const MAX_SILENT_INTERVALS = 120;
const POSTGRES_EPOCH_MS = Date.UTC(2000, 0);
const [WAL_DATA, KEEPALIVE, STATUS_UPDATE] = [0x77, 0x6b, 0x72];
const WAL_DATA_HEADER_BYTES = 25;

// The library's own decoder drops a byte order mark from the start of a value.
BinaryReader.prototype.decodeText = textOf;

/** A keepalive says that every transaction which committed before `lsn` has been sent. */
export type WalEvent = Message | { tag: 'keepalive'; lsn: bigint };

export function parseLsn(text: string | null): bigint {
  const [high, low] = (text ?? '0/0').split('/');
  return (BigInt(`0x${high}`) << 32n) | BigInt(`0x${low}`);
}

export function formatLsn(lsn: bigint): string {
  return `${(lsn >> 32n).toString(16)}/${(lsn & 0xffff_ffffn).toString(16)}`.toUpperCase();
}

/**
 * Streams a slot's changes from `startLsn` on, with each value as JSON. It confirms exactly `storedLsn()` to the
 * server. The library's own service confirms one byte past what it is given, so only the library's parser is used.
 */
export async function* walEvents(
  session: Session,
  { slot, publication }: { slot: string; publication: string },
  startLsn: bigint,
  storedLsn: () => bigint,
): AsyncGenerator<WalEvent[]> {
  const { wire } = session;
  let silentIntervals = 0;
  let isStreaming = false;
  wire.once('replicationStart', () => {
    isStreaming = true;
    wire.sendCopyFromChunk(statusUpdate(storedLsn()));
  });
  // Status updates continue while the cluster is unavailable, or else the server would end the connection.
  const timer = setInterval(() => {
    if (!isStreaming) return;
    wire.sendCopyFromChunk(statusUpdate(storedLsn()));
    if (!wire.stream.isPaused() && ++silentIntervals > MAX_SILENT_INTERVALS)
      session.close(new Error('PostgreSQL has gone silent.'));
  }, STATUS_INTERVAL_MS);
  const query = new pg.Query(
    `START_REPLICATION SLOT "${slot}" LOGICAL ${formatLsn(startLsn)} (proto_version '1', publication_names '"${publication}"')`,
  );
  try {
    const parser = new PgoutputParser();
    const chunks = session.receive<Buffer>(query, (push) =>
      wire.on('copyData', ({ chunk }) => {
        silentIntervals = 0;
        // The chunk is copied, because the driver reuses its buffer.
        push(Buffer.from(chunk), chunk.length);
      }),
    );
    for await (const batch of chunks) yield batch.flatMap((chunk) => decode(parser, chunk));
    throw new Error('PostgreSQL has ended the stream.');
  } finally {
    clearInterval(timer);
  }
}

function decode(parser: PgoutputParser, chunk: Buffer): WalEvent | [] {
  if (chunk[0] === KEEPALIVE) return { tag: 'keepalive', lsn: chunk.readBigUInt64BE(1) };
  if (chunk[0] !== WAL_DATA) return [];
  const message = parser.parse(chunk.subarray(WAL_DATA_HEADER_BYTES));
  if (message.tag === 'relation') {
    // A domain comes with the name of its base type, whose schema is empty if it is built in.
    for (const column of message.columns)
      column.parser = encoderOf(column.typeSchema === '' ? column.typeName : column.typeOid);
  }
  return message;
}

/** Builds the replication protocol's "standby status update" message. */
function statusUpdate(lsn: bigint): Buffer {
  const message = Buffer.alloc(34);
  message[0] = STATUS_UPDATE;
  // The same LSN is reported as written, flushed and applied.
  for (const offset of [1, 9, 17]) message.writeBigUInt64BE(lsn, offset);
  message.writeBigInt64BE(BigInt(Date.now() - POSTGRES_EPOCH_MS) * 1000n, 25);
  // The last byte asks for a keepalive in return.
  message[33] = 1;
  return message;
}
