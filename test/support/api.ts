/** Calls the HTTP API, and throws unless it succeeds. */
export async function api(url: string, path: string, body?: unknown, method = body ? 'POST' : 'GET') {
  const response = await fetch(`${url}/v1${path}`, {
    method,
    ...(body !== undefined && {
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify(body),
    }),
  });
  const text = await response.text();
  if (!response.ok) throw new Error(`${method} ${path} got ${response.status}: ${text}`);
  return text ? JSON.parse(text) : undefined;
}

/** Every committed record of a partition. */
export async function readPartition(url: string, topic: string, partition: number) {
  const records = [];
  for (let offset: number | string = 'earliest'; ; ) {
    const page = await api(
      url,
      `/topics/${topic}/partitions/${partition}/records?offset=${offset}&waitMs=0&maxRecords=5000`,
    );
    records.push(...page.records);
    if (page.nextOffset >= page.lastStableOffset) return records;
    offset = page.nextOffset;
  }
}

/** Whether every replica is in sync and has its leader's whole log. */
export async function isFullyReplicated(url: string, topic: string) {
  const { partitions } = await api(url, `/topics/${topic}`);
  return partitions.every(({ highWatermark, replicaStates }) =>
    replicaStates.every(
      ({ inSync, endOffset }) => inSync && endOffset !== null && endOffset === highWatermark,
    ),
  );
}
