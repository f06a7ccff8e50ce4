import { AlterIsr } from '@highwater/rpc';
import { Notifier, sleep } from '@highwater/runtime';
import type { BrokerContext } from '../../context.ts';
import type { ActiveLink } from '../../membership/active-link.ts';
import type { Replica } from '../replica.ts';

const GATHER_MS = 5;
const RESEND_MS = 200;

/**
 * Sends the leaders' ISR proposals to the controller in batches, and repeats each until its leader sees a newer
 * partition state. Kafka's counterpart is `AlterPartitionManager` (KIP-497).
 */
export class IsrProposer {
  readonly #context: BrokerContext;
  readonly #proposing = new Set<Replica>();
  readonly #added: Notifier;

  constructor(context: BrokerContext) {
    this.#context = context;
    this.#added = new Notifier(context.clock);
  }

  add(replica: Replica): void {
    this.#proposing.add(replica);
    this.#added.notify();
  }

  async run(controller: ActiveLink, signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.#added.wait(RESEND_MS, signal);
      if (this.#proposing.size === 0) continue;
      await sleep(this.#context.clock, GATHER_MS, signal);
      const proposals = [...this.#proposing].flatMap((replica) => {
        const proposal = replica.leadership?.proposal;
        if (!proposal) this.#proposing.delete(replica);
        return proposal ? [{ ...proposal, topic: replica.id.topic, partition: replica.id.partition }] : [];
      });
      // After any error the proposals stay open, and are sent again.
      if (proposals.length > 0) await controller.callOnce(AlterIsr, { proposals }).catch(() => {});
    }
  }
}
