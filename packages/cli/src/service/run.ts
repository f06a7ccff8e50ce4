import { setTimeout as delay } from 'node:timers/promises';
import type { RunningService } from '@highwater/service';
import { stopRequested } from '../signals.ts';

// How long a service may take to stop once its supervisor is gone. The whole cluster is stopping then, so there may
// be nobody left to hand over to.
const ORPHAN_GRACE_MS = 1_000;

/** Runs a service until a signal stops it, or the supervisor that started it is gone. */
export async function runService(start: () => Promise<RunningService>): Promise<void> {
  const orphaned = new Promise<void>((resolve) => {
    if (process.send && !process.connected) resolve();
    process.once('disconnect', resolve);
  });
  void orphaned
    .then(() => delay(ORPHAN_GRACE_MS))
    .then(storeWritesEnded)
    .then(() => process.exit(1));
  const stopping = Promise.race([stopRequested(), orphaned]);

  // A service that is still starting, perhaps waiting for a controller, has nothing to hand over and is not waited
  // for.
  const service = await Promise.race([start(), stopping]).catch(async (error: unknown) => {
    await storeWritesEnded();
    throw error;
  });
  if (service) {
    // The send fails only when the supervisor has gone, which is handled above.
    process.send?.('ready', () => {});
    await stopping;
    await service.stop();
  }
  await storeWritesEnded();
  process.exit(0);
}

/**
 * Resolves once no write to the embedded store is in progress, so that the process may exit. The import is dynamic,
 * because the tools load this file too and need no store.
 */
export async function storeWritesEnded(): Promise<void> {
  await new Promise<void>((await import('./start.ts')).afterLastStoreWrite);
}
