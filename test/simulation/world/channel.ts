import { HighwaterError } from '@highwater/protocol';
import { type Channel, type ChannelListener, TransportError, type TransportFault } from '@highwater/rpc';
import type { Process } from './process.ts';

/** Carries one thing to the other end, late or not at all. */
export type Wire = (deliver: () => void) => void;

/**
 * One end of a simulated channel. As on TCP, a message that is late holds up those behind it, and one that is
 * lost stalls its direction for good.
 */
export class ChannelEnd implements Channel<object> {
  peer!: ChannelEnd;
  listener: ChannelListener<object> | undefined;
  readonly #process: Process | undefined;
  readonly #wire: Wire;
  readonly #abort: (error: unknown) => void;
  readonly #inTransit: { hasArrived: boolean; deliver(): void }[] = [];
  readonly #forgetDeath: (() => void) | undefined;
  #isClosed = false;

  /** With no process, it stands for an address at which nothing listens. */
  constructor(process: Process | undefined, wire: Wire, abort: (error: unknown) => void) {
    this.#process = process;
    this.#wire = wire;
    this.#abort = abort;
    this.#forgetDeath = process?.onDeath(() => this.#hangUp());
  }

  send(message: object, payload: readonly Buffer[] = []) {
    if (this.#isClosed) return;
    const [json, bytes] = [JSON.stringify(message), Buffer.concat(payload)];
    this.#transmit(() => this.peer.#receive(JSON.parse(json), bytes));
  }

  close(cause: unknown = closed('aborted')) {
    if (this.#isClosed) return;
    this.#hangUp();
    this.listener?.onClose(cause);
  }

  #hangUp() {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#forgetDeath?.();
    if (!this.peer.#isClosed) this.#transmit(() => this.peer.close(closed('dropped')));
  }

  #receive(message: object, payload: Buffer) {
    if (this.#isClosed) return;
    try {
      if (!this.listener) throw closed('refused');
      this.listener.onMessage(message, payload);
    } catch (error) {
      if (!(error instanceof HighwaterError)) this.#abort(error);
      this.close(error);
    }
    // A real channel reads its next message into the same memory.
    payload.fill(0xee);
  }

  #transmit(deliver: () => void) {
    const entry = { hasArrived: false, deliver };
    const receiver = this.peer.#process;
    this.#inTransit.push(entry);
    this.#wire(() => {
      entry.hasArrived = true;
      const deliverArrived = () => {
        while (this.#inTransit[0]?.hasArrived) this.#inTransit.shift()?.deliver();
      };
      if (receiver) receiver.defer(deliverArrived);
      else deliverArrived();
    });
  }
}

const closed = (fault: TransportFault) => new TransportError(fault, `The channel closed: ${fault}`);
