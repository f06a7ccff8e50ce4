import { MAX_TRACE_STATE_LENGTH } from '@highwater/protocol/portable';
import type { TraceState } from '@opentelemetry/api';

const MAX_MEMBERS = 32;
const MEMBER = /^([a-z\d][\w*/@-]*)=([ -+\--<>-~]+)$/;

type Member = readonly [key: string, value: string];

/** The members of a `tracestate` header. Version 1.0 of the API has only the interface. */
export class HeaderTraceState implements TraceState {
  readonly #members: readonly Member[];

  private constructor(members: readonly Member[]) {
    this.#members = members.slice(0, MAX_MEMBERS);
  }

  /** Leaves out malformed members, and returns undefined if none is left. */
  static parse(header: string): HeaderTraceState | undefined {
    if (header === '' || header.length > MAX_TRACE_STATE_LENGTH) return undefined;
    const members = header.split(',').flatMap((member): Member[] => {
      const [, key, value] = MEMBER.exec(member.trim()) ?? [];
      return key && value ? [[key, value]] : [];
    });
    return members.length > 0 ? new HeaderTraceState(members) : undefined;
  }

  get(key: string): string | undefined {
    return this.#members.find(([other]) => other === key)?.[1];
  }

  set(key: string, value: string): TraceState {
    return new HeaderTraceState([[key, value], ...this.#without(key)]);
  }

  unset(key: string): TraceState {
    return new HeaderTraceState(this.#without(key));
  }

  serialize(): string {
    return this.#members.map((member) => member.join('=')).join(',');
  }

  #without(key: string): Member[] {
    return this.#members.filter(([other]) => other !== key);
  }
}
