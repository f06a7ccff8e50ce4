import type { Admin } from '@highwater/client';
import { HighwaterError } from '@highwater/protocol';
import { counted } from '../units.ts';
import type { DrainOptions } from './options.ts';
import { carryOut, throughOutage } from './watch.ts';

export async function drain(admin: Admin, options: DrainOptions): Promise<string[]> {
  const { broker } = options;
  if (options.remove) {
    await admin.removeBroker(broker);
    return [`Broker ${broker} is removed. Its id can be used again with an empty log directory.`];
  }
  if (options.undo) {
    const cancelled = await admin.undoDrain(broker);
    return [
      `Broker ${broker} takes replicas again. Cancelled ${counted(cancelled.length, 'move')}.`,
      'To give it its share: highwater balance',
    ];
  }
  const isDone = await carryOut(admin, options, {
    start: (moveOptions) => admin.drainBroker(broker, moveOptions),
    includes: ({ removing }) => removing.includes(broker),
    idle: `Broker ${broker} has nothing more to give up.`,
  });
  if (!isDone) return [];
  const { replicaCount } = await throughOutage(() => admin.describeDrain(broker));
  if (replicaCount > 0) {
    throw new HighwaterError(
      'POLICY_VIOLATION',
      `Broker ${broker} still holds ${counted(replicaCount, 'replica')}. Start any broker that is down, and run this again.`,
    );
  }
  return [
    `Broker ${broker} is drained. To retire it, stop it and run: highwater drain --broker ${broker} --remove`,
  ];
}
