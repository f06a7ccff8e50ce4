import { isJson } from '../json.ts';

const [LF, CR] = [0x0a, 0x0d];
const MAX_BATCH_LINES = 5_000;

export interface Line {
  readonly bytes: Buffer;
  readonly number: number;
  /** Whether this is one piece of a line that is too long. */
  readonly isPiece: boolean;
  /** How many bytes are consumed up to the end of this line, and the line number and state at that point. */
  readonly after: { count: number; line: number; inLongLine: boolean };
}

/** The state at the start of the bytes, and the rules for splitting them. */
export interface Reading {
  readonly line: number;
  readonly inLongLine: boolean;
  /** The byte before the first, which shows whether a leading LF ends a CRLF. */
  readonly previousByte: number | undefined;
  readonly maxLineBytes: number;
  /** What to make of a last line with no line break: wait for more, take it, or take it if it is a JSON object. */
  readonly lastLine: 'wait' | 'take' | 'take-object';
}

/** Splits at LF, CRLF and CR. Unless the file ends there, `bytes` must be longer than `maxLineBytes`. */
export function splitLines(bytes: Buffer, reading: Reading): Line[] {
  const { maxLineBytes, lastLine } = reading;
  let { line, inLongLine } = reading;
  const lines: Line[] = [];
  const text = bytes.toString('latin1');
  const lineBreak = /[\r\n]/g;
  for (let start = 0; start < bytes.length && lines.length < MAX_BATCH_LINES; ) {
    const number = line;
    if (bytes[start] === 0 && !inLongLine) {
      // A writer that does not append leaves a hole of NUL bytes after a truncation.
      while (bytes[start] === 0) start++;
      lines.push({
        bytes: Buffer.alloc(0),
        number,
        isPiece: false,
        after: { count: start, line, inLongLine },
      });
      continue;
    }
    lineBreak.lastIndex = start;
    const breakAt = lineBreak.exec(text)?.index;
    const end = Math.min(breakAt ?? bytes.length, start + maxLineBytes);
    const content = bytes.subarray(start, end);
    const isCut = end < (breakAt ?? bytes.length);
    const isPiece = inLongLine || isCut;
    if (end === breakAt) {
      if (bytes[end] === CR || (end > 0 ? bytes[end - 1] : reading.previousByte) !== CR) line++;
      start = bytes[end] === CR && bytes[end + 1] === LF ? end + 2 : end + 1;
    } else if (isPiece || isWhole(content, lastLine)) start = end;
    else break;
    inLongLine = isPiece && end !== breakAt;
    lines.push({ bytes: content, number, isPiece, after: { count: start, line, inLongLine } });
  }
  return lines;
}

function isWhole(content: Buffer, lastLine: Reading['lastLine']): boolean {
  if (lastLine !== 'take-object') return lastLine === 'take';
  const text = content.toString().trim();
  return /[}\]]$/.test(text) && isJson(Buffer.from(text));
}
