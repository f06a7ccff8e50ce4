import { sleep } from '@highwater/runtime';
import type { FollowerContact } from './follower-progress.ts';
import type { Leadership } from './leadership.ts';

const TIMEOUT_MS = 1000;
const POLL_INTERVAL_MS = 5;

/**
 * Resolves to true if the whole ISR still follows this leader after the call began. No other leader can then have
 * committed anything before the call. Raft's ReadIndex makes the same check.
 */
export async function confirmLeadership(leadership: Leadership): Promise<boolean> {
  const { clock, brokerId } = leadership.context;
  const contactOf = (id: number): FollowerContact | undefined => leadership.followers.get(id)?.fetch?.contact;
  const before = new Map(
    leadership.state.replicas.map((id) => [
      id,
      { contact: contactOf(id), sentReplies: contactOf(id)?.sentReplies ?? 0 },
    ]),
  );
  // Only the acknowledgement of a reply that is not sent yet proves that the follower spoke after this call began.
  const follows = (id: number): boolean => {
    const [then, now] = [before.get(id), contactOf(id)];
    return (
      id === brokerId ||
      (now !== undefined && now === then?.contact && now.acknowledgedReplies > then.sentReplies)
    );
  };
  for (let waitedMs = 0; waitedMs < TIMEOUT_MS && !leadership.ended; waitedMs += POLL_INTERVAL_MS) {
    if (leadership.cannotCommit) return false;
    if (leadership.state.isr.every(follows) && !leadership.proposal) return true;
    // Announcing records forces a reply to each follower, even if there are none to send.
    leadership.host.notifyFollowers('records');
    await sleep(clock, POLL_INTERVAL_MS);
  }
  return false;
}
