import { checkFrameSize, parseObject } from './frame.ts';
import { ReusedBuffer } from './reused-buffer.ts';

/** A channel begins as a `GET` that asks to upgrade the connection to this protocol. */
export const CHANNEL_PROTOCOL = 'highwater-channel';

/** A message is the size of its JSON (4 bytes), the size of its payload (4 bytes), the JSON and the payload. */
const HEAD_BYTES = 8;

export function encodeChannelMessage(
  message: object,
  payload: readonly Buffer[],
  reused?: ReusedBuffer,
): Buffer {
  const json = JSON.stringify(message);
  const jsonBytes = Buffer.byteLength(json);
  let sizeBytes = HEAD_BYTES + jsonBytes;
  for (const part of payload) sizeBytes += part.length;
  checkFrameSize(sizeBytes);
  const bytes = reused ? reused.take(sizeBytes).subarray(0, sizeBytes) : Buffer.allocUnsafe(sizeBytes);
  let at = HEAD_BYTES + bytes.write(json, HEAD_BYTES);
  bytes.writeUInt32BE(jsonBytes, 0);
  bytes.writeUInt32BE(sizeBytes - at, 4);
  for (const part of payload) {
    bytes.set(part, at);
    at += part.length;
  }
  return bytes;
}

/** Reassembles a channel's messages in one reused buffer, which a socket can read straight into. */
export class ChannelMessageReader {
  readonly #onMessage: (message: object, payload: Buffer) => void;
  readonly #reused: ReusedBuffer;
  #buffer: Buffer;
  #filledBytes = 0;

  /** A payload is overwritten after `onMessage` has returned. */
  constructor(onMessage: (message: object, payload: Buffer) => void, reused = new ReusedBuffer()) {
    this.#onMessage = onMessage;
    this.#reused = reused;
    this.#buffer = reused.take(HEAD_BYTES);
  }

  /** Returns the free part of the buffer, for the socket's next read. That part is never empty. */
  space(): Buffer {
    return this.#filledBytes === 0 ? this.#buffer : this.#buffer.subarray(this.#filledBytes);
  }

  /** Copies in bytes that were read into another buffer. */
  push(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; ) {
      const sizeBytes = chunk.copy(this.#buffer, this.#filledBytes, at);
      at += sizeBytes;
      this.advance(sizeBytes);
    }
  }

  /** Consumes `sizeBytes` that were read into `space()`. Throws if they are not valid messages. */
  advance(sizeBytes: number): void {
    const buffer = this.#buffer;
    const filled = this.#filledBytes + sizeBytes;
    let start = 0;
    let neededBytes = filled;
    this.#filledBytes = 0;
    while (filled - start >= HEAD_BYTES) {
      const payloadStart = start + HEAD_BYTES + buffer.readUInt32BE(start);
      const end = payloadStart + buffer.readUInt32BE(start + 4);
      if (end > filled) {
        neededBytes = Math.max(neededBytes, end - start);
        checkFrameSize(end - start);
        break;
      }
      const message = parseObject(buffer.toString('utf8', start + HEAD_BYTES, payloadStart));
      this.#onMessage(message, buffer.subarray(payloadStart, end));
      start = end;
    }
    this.#buffer = this.#reused.take(neededBytes);
    if (start < filled && (start > 0 || buffer !== this.#buffer)) buffer.copy(this.#buffer, 0, start, filled);
    this.#filledBytes = filled - start;
  }
}
