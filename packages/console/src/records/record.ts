/** A list keeps this much of a key or a value. The whole record is read again when it is opened. */
const PREVIEW_LENGTH = 300;

export type TextFormat = 'text' | 'base64';

export interface Header {
  readonly key: string;
  readonly keyFormat?: TextFormat;
  readonly value: string | null;
  readonly valueFormat?: TextFormat;
}

/** As the API gives it with `valueFormat=text`: the value is a string, so parsing never rounds its numbers. */
export interface TextRecord extends Omit<Header, 'key'> {
  readonly partition: number;
  readonly offset: number;
  readonly timestamp: number;
  readonly key: string | null;
  readonly headers: readonly Header[];
}

/** A record in a list. */
export interface Preview extends Omit<TextRecord, 'headers'> {
  readonly headerCount: number;
}

export interface ReadReply {
  readonly records: readonly TextRecord[];
  readonly nextOffset: number;
  readonly startOffset: number;
  readonly lastStableOffset: number;
}

export interface ReadQuery {
  readonly offset?: number | 'earliest' | 'latest';
  readonly timestamp?: number;
  readonly until?: number;
  readonly maxRecords?: number;
  readonly maxBytes?: number;
  readonly waitMs?: number;
}

export type Read = (partition: number, query: ReadQuery) => Promise<ReadReply>;

export function previewOf({ key, value, headers, ...rest }: TextRecord): Preview {
  return { ...rest, key: clip(key), value: clip(value), headerCount: headers.length };
}

export function charactersIn({ records }: ReadReply): number {
  let characters = 0;
  for (const record of records)
    for (const { key, value } of [record, ...record.headers])
      characters += 1 + (key?.length ?? 0) + (value?.length ?? 0);
  return characters;
}

/** A slice alone would keep the whole string in memory. */
function clip(text: string | null): string | null {
  return text && text.length > PREVIEW_LENGTH ? `${structuredClone(text.slice(0, PREVIEW_LENGTH))}…` : text;
}
