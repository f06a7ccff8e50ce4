import type { Backoff, DeadLetterCause, RefusalCode, SettleBody, SettleReply } from '@highwater/protocol';

export interface Place {
  partition: number;
  offset: number;
}

/** A record that was written for queues. Its value is unique. */
export interface Job {
  value: string;
  partition: number;
  key: string | null;
  deliverAtMs?: number;
  sentMs: number;
  /** Its offset. Unset while the outcome is unknown. */
  outcome?: number | 'refused';
}

export interface Received extends Place {
  value: string;
  receipt: string;
  attempt: number;
}

/** The lock was taken at some time between the start and the end of its receive. */
export interface Delivery extends Received {
  beganMs: number;
  endedMs: number;
  lockMs: number;
  settlements: Settlement[];
}

export interface Settlement {
  kind: keyof SettleBody;
  receipt: string;
  delayMs?: number;
  lockMs?: number;
  /** It names one delivery, so that a dead letter can be traced to the settlement that caused it. */
  reason?: string;
  beganMs: number;
  endedMs?: number;
  /** Unset while it is unknown. Such a settlement may take effect at any later time, or never. */
  outcome?: 'confirmed' | RefusalCode;
}

/** Its place is that of the original record. */
export interface DeadLetter extends Place {
  value: string;
  cause: DeadLetterCause;
  reason?: string;
  attempts: number;
}

export interface QueueSettings {
  name: string;
  maxAttempts: number;
  backoff: Backoff;
  orderByKey: boolean;
}

/** What the workers of one queue did and saw. Each operation is noted when it begins, and gives a function for how it ended. */
export class QueueHistory {
  readonly settings: QueueSettings;
  readonly deliveries: Delivery[] = [];
  /** Settlements of receipts that this queue never gave out. */
  readonly forgeries: Settlement[] = [];
  /** When each redrive began. Whatever its outcome, it may have sent records back. */
  readonly redrivesMs: number[] = [];
  readonly #byReceipt = new Map<string, Delivery>();
  readonly #nowMs: () => number;

  /** The clock must be the brokers' wall clock. */
  constructor(settings: QueueSettings, nowMs: () => number) {
    this.settings = settings;
    this.#nowMs = nowMs;
  }

  beginReceive() {
    const beganMs = this.#nowMs();
    return (records: Received[], lockMs: number) => {
      for (const record of records) {
        const delivery = { ...record, beganMs, endedMs: this.#nowMs(), lockMs, settlements: [] };
        this.deliveries.push(delivery);
        this.#byReceipt.set(record.receipt, delivery);
      }
    };
  }

  /** The body must not name a receipt twice, since a refusal would not say which of the two it meant. */
  beginSettle({ accept = [], ...others }: SettleBody) {
    const lists = { accept: accept.map((receipt) => ({ receipt })), ...others };
    const settlements = Object.entries(lists).flatMap(([kind, items]) =>
      items.map((item) => ({ ...item, kind, beganMs: this.#nowMs() }) as Settlement),
    );
    for (const settlement of settlements)
      (this.#byReceipt.get(settlement.receipt)?.settlements ?? this.forgeries).push(settlement);
    return ({ refused }: SettleReply) => {
      for (const settlement of settlements) {
        settlement.endedMs = this.#nowMs();
        settlement.outcome =
          refused.find(({ receipt }) => receipt === settlement.receipt)?.code ?? 'confirmed';
      }
    };
  }

  beginRedrive() {
    this.redrivesMs.push(this.#nowMs());
  }
}
