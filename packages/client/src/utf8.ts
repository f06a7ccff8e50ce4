/** Undefined if the bytes are not UTF-8. Decoding marks each fault with U+FFFD, so only text with one needs a check. */
export function textOf(bytes: Buffer, start: number, end: number): string | undefined {
  // UTF-8 is the default, and naming it costs a lookup.
  const text = bytes.toString(undefined, start, end);
  return text.includes('\ufffd') && !Buffer.from(text).equals(bytes.subarray(start, end)) ? undefined : text;
}
