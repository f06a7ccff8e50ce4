import { Admin } from '@highwater/client';
import { HighwaterError } from '@highwater/protocol';
import { printLines } from '../output.ts';
import { connectionOf } from '../tool.ts';
import type { DrainOptions } from './command.ts';
import { counted } from './tables.ts';
import { carryOut, throughOutage } from './watch.ts';

export async function runDrain(options: DrainOptions): Promise<void> {
  await using admin = new Admin(connectionOf(options));
  const { broker } = options;
  if (options.remove) {
    await admin.removeBroker(broker);
    await printLines([`Broker ${broker} is removed. Its id can be used again with an empty log directory.`]);
  } else if (options.undo) {
    const cancelled = await admin.undoDrain(broker);
    await printLines([
      `Broker ${broker} takes replicas again. Cancelled ${counted(cancelled.length, 'move')}.`,
      'To give it its share: highwater balance',
    ]);
  } else await drain(admin, options);
}

async function drain(admin: Admin, options: DrainOptions): Promise<void> {
  const { broker } = options;
  const isDone = await carryOut(admin, options, {
    start: (moveOptions) => admin.drainBroker(broker, moveOptions),
    includes: ({ removing }) => removing.includes(broker),
    idle: `Broker ${broker} has nothing more to give up.`,
  });
  if (!isDone) return;
  const { replicaCount } = await throughOutage(() => admin.describeDrain(broker));
  if (replicaCount > 0) {
    throw new HighwaterError(
      'POLICY_VIOLATION',
      `Broker ${broker} still holds ${counted(replicaCount, 'replica')}. Start any broker that is down, and run this again.`,
    );
  }
  await printLines([
    `Broker ${broker} is drained. To retire it, stop it and run: highwater drain --broker ${broker} --remove`,
  ]);
}
