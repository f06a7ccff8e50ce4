/** Writes to partition 0, with `acks=all`. */
export async function writeValues(url: string, topic: string, values: unknown[]) {
  const response = await fetch(`${url}/v1/topics/${topic}/records`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ records: values.map((value) => ({ value, partition: 0 })) }),
  });
  const reply = await response.text();
  if (response.status !== 200) throw new Error(`The write got ${response.status}: ${reply}`);
}

/** Reads all of partition 0. */
export async function readValues(url: string, topic: string) {
  const values: unknown[] = [];
  // A new leader gives the latest offset only once it knows all that is committed.
  const end = (await read(url, topic, 'latest')).nextOffset;
  for (let offset = 0; offset < end; ) {
    const { records, nextOffset } = await read(url, topic, offset);
    values.push(...records.map(({ value }) => value));
    offset = nextOffset;
  }
  return values;
}

async function read(url: string, topic: string, offset: number | 'latest') {
  const response = await fetch(`${url}/v1/topics/${topic}/partitions/0/records?offset=${offset}&waitMs=0`);
  if (!response.ok) throw new Error(`The read got ${response.status}: ${await response.text()}`);
  return (await response.json()) as { records: { value: unknown }[]; nextOffset: number };
}
