import { hostname } from 'node:os';
import type { BrokerConfig } from '@highwater/config';
import { type BrokerLease, LEASES } from '@highwater/metadata';
import { StartupError } from '@highwater/protocol';
import { isPeerGone, WatchBroker } from '@highwater/rpc';
import type { Environment } from '../environment.ts';
import type { LeaseOrigin } from './member-store.ts';
import { readUntil } from './read-until.ts';

const PROBE_TIMEOUT_MS = 300;
/** A lease that is still there after this many lease periods is being renewed, so its holder is running. */
const RENEWED_AFTER_PERIODS = 2;

/**
 * Resolves once no other process holds this broker's id, and throws `StartupError` if a running one does. A broker
 * calls this before it opens its log directory. Locking the directory would prove nothing, since it may be a copy
 * of the directory that the id's holder runs on.
 */
export function awaitBrokerId(environment: Environment, config: BrokerConfig): Promise<void> {
  const { store } = environment;
  const brokerId = config['broker.id'];
  const name = LEASES.broker(brokerId);
  return readUntil(environment, [name], async ({ update, header, watchedMs }) => {
    const lease = update.leases.get(name);
    if (!lease) return true;
    const holder = JSON.parse(lease.value) as BrokerLease & LeaseOrigin;
    const state = await probe(environment, holder, header.secret);
    if (state === 'gone') {
      // A killed broker's lease would otherwise hold up its restart for a lease period.
      return store.releaseLease(name, lease.holder).then(
        () => true,
        () => false,
      );
    }
    if (state === 'unknown' && watchedMs <= RENEWED_AFTER_PERIODS * config['broker.session.timeout.ms'])
      return false;
    throw new StartupError(
      `Another running broker has broker.id=${brokerId}: the one at ${holder.address} on ${holder.hostname}, in ${store.description}. ` +
        'Give each broker its own id, and each cluster or copy of a cluster its own metadata.url.',
    );
  });
}

/** Calls the lease's holder, to find out whether it still runs. */
async function probe(
  { transport }: Environment,
  holder: BrokerLease & LeaseOrigin,
  secret: string | undefined,
): Promise<'running' | 'gone' | 'unknown'> {
  const request = { incarnation: holder.incarnation, afterSequence: -1, waitMs: 0 };
  transport.credential.secret = secret;
  try {
    const status = await transport.call(holder.address, WatchBroker, request, {
      timeoutMs: PROBE_TIMEOUT_MS,
    });
    return status.stopping ? 'unknown' : 'running';
  } catch (error) {
    // A refusal proves death only on the holder's own machine. From another, the address may lead somewhere else.
    return isPeerGone(error) && holder.hostname === hostname() ? 'gone' : 'unknown';
  } finally {
    // The secret must not stay in use, since the broker has yet to check that the store is its own cluster's.
    transport.credential.secret = undefined;
  }
}
