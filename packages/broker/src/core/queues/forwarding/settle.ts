import { HighwaterError, QUEUE_LIMITS, type SettleBody, type SettleReply } from '@highwater/protocol';
import { type PartitionKey, type Settlement, SettleRecords, splitPartitionKey } from '@highwater/rpc';
import { getOrInsert } from '@highwater/runtime';
import { targetOf } from '../subscriptions.ts';
import { askLeader, type ForwardingContext, METADATA_WAIT_MS, unknownQueue } from './leaders.ts';
import { receiptReader } from './receipts.ts';

type Refusal = SettleReply['refused'][number];
type Action = Settlement[0];

/** The settlements for one share partition. The lists are parallel. */
interface Part {
  readonly receipts: string[];
  readonly settlements: Settlement[];
}

/** Takes a worker's settlements to their partitions' leaders. */
export async function settle(
  context: ForwardingContext,
  name: string,
  body: SettleBody,
): Promise<SettleReply> {
  const { metadata, subscriptions, random } = context;
  const { image } = metadata;
  const { parts, malformed } = divide(body);
  const isGone = (key: PartitionKey): boolean => image.deletions.has(splitPartitionKey(key).topicId);
  const hasHeard = (): boolean => [...parts.keys()].every((key) => subscriptions.find(key) || isGone(key));
  if (!hasHeard()) await metadata.changed.until(hasHeard, METADATA_WAIT_MS);
  const queue = image.queues.get(name);
  if (!queue) throw unknownQueue(name);

  const settling = Array.from(parts, async ([key, { receipts, settlements }]): Promise<Refusal[]> => {
    const subscription = subscriptions.find(key);
    if (subscription?.queue.id !== queue.id) return receipts.map(isGone(key) ? lockLost : invalid);
    const target = targetOf(subscription, splitPartitionKey(key).partition);
    const reply = await askLeader(context, target, SettleRecords, {
      key,
      callId: random.integer(),
      settlements,
    });
    return (reply ? reply.refused.map((index) => receipts[index] as string) : receipts).map(lockLost);
  });
  const refused = [...malformed.map(invalid), ...(await Promise.all(settling)).flat()];
  return { refused: [...new Map(refused.map((refusal) => [refusal.receipt, refusal])).values()] };
}

/** The topics that a request's receipts belong to, as far as this broker knows. */
export function topicsOfReceipts({ subscriptions }: ForwardingContext, body: SettleBody): string[] {
  return [...divide(body).parts.keys()].flatMap((key) => subscriptions.find(key)?.topic.name ?? []);
}

function divide({ accept = [], release = [], reject = [], extend = [] }: SettleBody): {
  parts: Map<PartitionKey, Part>;
  malformed: string[];
} {
  const parts = new Map<PartitionKey, Part>();
  const malformed: string[] = [];
  const readReceipt = receiptReader();
  const outcomes = new Map<string, Action>();
  const add = (action: Action, text: string, durationMs?: number, reason?: string): void => {
    const earlier = outcomes.get(text);
    if (earlier === action) return;
    if (earlier)
      throw new HighwaterError(
        'INVALID_REQUEST',
        `A receipt is in both ${earlier} and ${action}. Nothing was settled.`,
      );
    if (action !== 'extend') outcomes.set(text, action);
    const receipt = readReceipt(text);
    if (!receipt) {
      malformed.push(text);
      return;
    }
    const { key, offset, token } = receipt;
    const part = getOrInsert(parts, key, () => ({ receipts: [], settlements: [] }));
    part.receipts.push(text);
    part.settlements.push(
      action === 'accept'
        ? [action, offset, token]
        : [action, offset, token, durationMs ?? null, reason?.slice(0, QUEUE_LIMITS.maxReasonLength) ?? null],
    );
  };
  // Extensions go first, so that a receipt which is also settled is not refused.
  for (const { receipt, lockMs } of extend.map(inFull)) add('extend', receipt, lockMs);
  for (const receipt of accept) add('accept', receipt);
  for (const { receipt, delayMs, reason } of release.map(inFull)) add('release', receipt, delayMs, reason);
  for (const { receipt, reason } of reject.map(inFull)) add('reject', receipt, undefined, reason);
  return { parts, malformed };
}

/** A bare receipt stands for an item with no other field. */
function inFull<Item extends { receipt: string }>(item: Item | string): Item {
  return typeof item === 'string' ? ({ receipt: item } as Item) : item;
}

function lockLost(receipt: string): Refusal {
  return {
    receipt,
    code: 'LOCK_LOST',
    message: 'The receipt holds no lock. The lock expired, or the record was settled.',
  };
}

function invalid(receipt: string): Refusal {
  return { receipt, code: 'INVALID_RECEIPT', message: 'This is not a receipt of this queue.' };
}
