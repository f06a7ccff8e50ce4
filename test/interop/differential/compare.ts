import { isDeepStrictEqual } from 'node:util';

/** Kafka answers many batched requests in the order of a hash table, so items are paired by these fields. */
const IDENTITIES = [
  ...[
    'name',
    'topic',
    'topicId',
    'resourceName',
    'groupId',
    'key',
    'memberId',
    'apiKey',
    'nodeId',
    'brokerId',
    'transactionalId',
  ],
  ...['index', 'partition', 'partitionIndex', 'partitionId'],
];

const isObject = (value: unknown): value is object => typeof value === 'object' && value !== null;

function byIdentity(items: object) {
  if (!Array.isArray(items)) return items;
  const named = {};
  for (const [position, item] of items.entries()) {
    const identities =
      isObject(item) && !('offset' in item && 'key' in item) ? IDENTITIES.map((field) => item[field]) : [];
    // Batches and aborted transactions name a producer too, and their order matters.
    if (isObject(item) && 'currentTxnStartOffset' in item && 'producerId' in item)
      identities.push(item.producerId);
    let name = String(identities.find((value) => value || value === 0) ?? position);
    while (name in named) name += '+';
    named[name] = item;
  }
  return named;
}

/** One line for each value that differs: `label/path/to/field: Kafka's => Highwater's`. */
export function differences(kafka: unknown, highwater: unknown, path: string[] = []): string[] {
  if (isDeepStrictEqual(kafka, highwater)) return [];
  if (!isObject(kafka) || !isObject(highwater)) {
    const [left, right] = [kafka, highwater].map((value) => JSON.stringify(value)?.slice(0, 200) ?? 'absent');
    return [`${path.join('/')}: ${left} => ${right}`];
  }
  const [left, right] = [byIdentity(kafka), byIdentity(highwater)];
  return Object.keys({ ...left, ...right }).flatMap((key) =>
    differences(left[key], right[key], [...path, key]),
  );
}
