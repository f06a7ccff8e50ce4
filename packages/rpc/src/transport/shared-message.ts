import { FrameSplitter } from '@highwater/protocol';
import { type Frame, JOIN_BYTES, MAX_FRAME_BYTES } from './frame.ts';

/**
 * A shared connection is one `POST` that never ends. Its request body is a stream of calls, and its response
 * body is a stream of their replies, in any order.
 */
export const SHARED_PATH = '/internal-calls';
export const SHARED_TYPE = 'application/vnd.highwater.calls';

/** The label with which a caller gives up a call, and with which the server confirms that. */
export const CANCEL = '';

/** A message starts with the size of its remainder (4 bytes), the call's id (6) and the length of its label (1). */
const [SIZE_BYTES, ID_BYTES] = [4, 6];
const LABEL_START = ID_BYTES + 1;
const MAX_LABEL_BYTES = 255;

const NO_FRAME: Frame = { parts: [], sizeBytes: 0 };

export interface SharedMessage {
  readonly id: number;
  /** The route's name in a call, and the HTTP status in a reply. */
  readonly label: string;
  readonly body: Buffer;
}

/** Returns the buffers to write, in order. */
export function encodeSharedMessage(id: number, label: string, frame: Frame = NO_FRAME): Buffer[] {
  const head = Buffer.allocUnsafe(SIZE_BYTES + LABEL_START + label.length);
  head.writeUInt32BE(head.length - SIZE_BYTES + frame.sizeBytes);
  head.writeUIntBE(id, SIZE_BYTES, ID_BYTES);
  head.writeUInt8(label.length, SIZE_BYTES + ID_BYTES);
  head.write(label, SIZE_BYTES + LABEL_START, 'latin1');
  const parts = [head, ...frame.parts];
  return frame.sizeBytes > JOIN_BYTES ? parts : [Buffer.concat(parts)];
}

export class SharedMessageReader {
  readonly #splitter = new FrameSplitter(LABEL_START + MAX_LABEL_BYTES + MAX_FRAME_BYTES);

  /** Returns the messages that the chunk completes. Throws if the bytes are not valid messages. */
  push(chunk: Buffer): SharedMessage[] {
    return this.#splitter.push(chunk).map((message) => {
      const bodyStart = LABEL_START + message.readUInt8(ID_BYTES);
      return {
        id: message.readUIntBE(0, ID_BYTES),
        label: message.toString('latin1', LABEL_START, bodyStart),
        body: message.subarray(bodyStart),
      };
    });
  }
}
