import type { Header, ReadQuery, ReadReply, RecordOut } from '@highwater/protocol/http';

/** A list keeps this much of a key or a value. The whole record is read again when it is opened. */
const PREVIEW_LENGTH = 300;

export type TextFormat = Header['valueFormat'];

/** A record that was read with `valueFormat=text`. Its value is a string, so parsing never rounds its numbers. */
export type TextRecord = Omit<RecordOut, 'value' | 'valueFormat'> & Pick<Header, 'value' | 'valueFormat'>;

/** A record in a list. */
export interface Preview extends Omit<TextRecord, 'headers'> {
  readonly headerCount: number;
}

export type TextPage = Omit<ReadReply, 'records'> & { readonly records: readonly TextRecord[] };

/** A read's query, in which the offset and the time may be numbers. */
type Query = Omit<ReadQuery, 'offset' | 'timestamp'> & {
  offset?: number | 'earliest' | 'latest';
  timestamp?: number;
};

export type Read = (partition: number, query: Query) => Promise<TextPage>;

export function previewOf({ key, value, headers, ...rest }: TextRecord): Preview {
  return { ...rest, key: clip(key), value: clip(value), headerCount: headers.length };
}

export function charactersIn({ records }: TextPage): number {
  let characters = 0;
  for (const record of records)
    for (const { key, value } of [record, ...record.headers])
      characters += 1 + (key?.length ?? 0) + (value?.length ?? 0);
  return characters;
}

/** The slice is cloned, because a slice alone would keep the whole string in memory. */
function clip(text: string | null): string | null {
  return text && text.length > PREVIEW_LENGTH ? `${structuredClone(text.slice(0, PREVIEW_LENGTH))}…` : text;
}
