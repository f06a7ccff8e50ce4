import { GroupCommit, TransactionBody } from '@highwater/protocol/http';
import { JsonReader, Names } from '../json/reader.ts';
import { valueReader } from '../json/schema-reader.ts';
import { MAX_GROUP_BODY_BYTES } from '../limits.ts';
import { JsonWrite } from './parse-json.ts';
import type { ParsedWrite } from './parsed-write.ts';

const BODY_FIELDS = Names.of(TransactionBody);
const SHAPE_HINT = ' Send {"records":[{"topic":…,"value":…}]}, with or without a "commit".';
const readCommit = valueReader(GroupCommit);

export interface ParsedTransaction extends ParsedWrite {
  /** The topic of each record. */
  readonly topics: readonly string[];
  readonly commit: GroupCommit | undefined;
}

export function parseTransaction(body: Buffer, nowMs: number): ParsedTransaction {
  const json = JsonReader.ofBody(body);
  const topics: string[] = [];
  const write = new JsonWrite(json, nowMs, topics);
  let commit: GroupCommit | undefined;
  let hasRecords = false;
  const readField = (name: keyof typeof TransactionBody.properties): void => {
    const start = json.at;
    if (name === 'records') {
      write.readRecords();
      hasRecords = true;
    } else if (!json.skipNull()) {
      if (json.skip() - start > MAX_GROUP_BODY_BYTES)
        throw json.refuse(
          `it is over the limit of ${MAX_GROUP_BODY_BYTES} bytes.`,
          start,
          'MESSAGE_TOO_LARGE',
        );
      json.at = start;
      commit = readCommit(json);
    }
  };
  json.body(BODY_FIELDS, readField, SHAPE_HINT);
  if (!hasRecords) throw json.refuse(`the field "records" is missing.${SHAPE_HINT}`, 0);
  return { records: write.records, headerCount: write.headerCount, locate: write.locate, topics, commit };
}
