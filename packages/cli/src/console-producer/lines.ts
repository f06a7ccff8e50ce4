import { isUtf8 } from 'node:buffer';
import { HighwaterError } from '@highwater/protocol';

export interface Line {
  readonly number: number;
  readonly text: string;
}

export function badLine(number: number, fault: string): HighwaterError {
  return new HighwaterError('INVALID_RECORD', `Line ${number} ${fault}`);
}

/**
 * Yields the lines that are not blank. `node:readline` is not used, because it buffers a line of any length and
 * silently replaces bytes that are not UTF-8.
 */
export async function* readLines(input: AsyncIterable<Buffer>, maxLineBytes: number): AsyncIterable<Line> {
  let number = 1;
  // The line is held as Latin-1, one character for each byte, until it is complete.
  let line = '';
  let endedInCr = false;
  function* finishLine(): Iterable<Line> {
    const bytes = Buffer.from(line, 'latin1');
    if (!isUtf8(bytes) || bytes.includes(0)) {
      throw badLine(
        number,
        'is not UTF-8 text, or has a NUL byte. Convert the input, such as with `iconv -f UTF-16 -t UTF-8`.',
      );
    }
    // Any line may start with a byte order mark, since concatenated files have one each.
    const text = bytes.toString().replace(/^\uFEFF/, '');
    if (text.trim() !== '') yield { number, text };
    line = '';
    number++;
  }

  for await (const chunk of input) {
    const text = chunk.toString('latin1', endedInCr && chunk[0] === 0x0a ? 1 : 0);
    endedInCr = text.endsWith('\r');
    for (const [index, piece] of text.split(/\r\n?|\n/).entries()) {
      if (index > 0) yield* finishLine();
      line += piece;
      if (line.length > maxLineBytes)
        throw badLine(number, `is longer than ${maxLineBytes} bytes (max.request.size).`);
    }
  }
  yield* finishLine();
}
