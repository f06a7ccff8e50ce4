import { Batch } from '../src/core/batch.ts';
import { toRow } from '../src/core/table.ts';
import { planOf } from '../src/core/topology.ts';

/** Runs a topology's batches against topics and state in memory. */
export function inMemory(topology, { partitions = 1, maxBytes = 1 << 20 } = {}) {
  const plan = planOf(topology);
  plan.seal();
  const logs = new Map();
  const states = new Map<string, Map<string, string>>();
  const committed = new Map<string, number>();
  const late = [];
  const logOf = (topic, partition) => held(logs, `${topic}/${partition}`, []);
  const stateOf = (topic, partition) => held(states, `${topic}/${partition}`, new Map());
  const numbers = Array.from({ length: partitions }, (_, partition) => partition);
  const tasks = [...plan.subTopologies.keys()].flatMap((topic) =>
    numbers.map((partition) => ({ topic, partition })),
  );

  function append(topic: string, fields) {
    const partition = Buffer.from(fields.key ?? '').reduce((sum, byte) => sum + byte, 0) % partitions;
    const log = logOf(topic, partition);
    log.push({ key: null, timestamp: 0, headers: [], ...fields, topic, partition, offset: log.length });
    return log.at(-1);
  }

  const unread = ({ topic, partition }) =>
    logOf(topic, partition).slice(committed.get(`${topic}/${partition}`));

  /** One transaction of one task. Records that fail are skipped, and returned. */
  function transact(
    task,
    { maxRecords = Infinity, aborts = false, streamTimeMs = undefined, nowMs = 1e12 } = {},
  ) {
    const batch = new Batch({
      nowMs,
      maxBytes,
      subTopology: (topic) => plan.subTopologies.get(topic),
      placementOf: () => ({
        partitionCount: partitions,
        searchable: new Set(numbers),
        withStrays: new Set(),
      }),
      maxMessageBytes: () => 10_000,
      needsKeys: () => false,
      committed: ({ topic, partition }) => ({
        get: (key) => stateOf(topic, partition).get(String(key)),
        keys: (from, to) => [...stateOf(topic, partition).keys()].filter((key) => key >= from && key < to),
      }),
    });
    batch.open(task, () => streamTimeMs);
    const errors = [];
    for (const record of unread(task).slice(0, maxRecords)) {
      const outcome = batch.add(record);
      if (outcome === 'full') break;
      if (outcome === 'taken') continue;
      errors.push(outcome);
      batch.pass(record);
    }
    batch.finish(task);
    if (aborts) return [];
    for (const { topic, record } of batch.outputs) append(topic, JSON.parse(`{${record.members}}`));
    for (const { topic, partition, entries } of batch.changes) {
      for (const [key, value] of entries) {
        if (value === null) stateOf(topic, partition).delete(key);
        else stateOf(topic, partition).set(key, value);
      }
    }
    for (const { topic, partition, offset } of batch.offsets) committed.set(`${topic}/${partition}`, offset);
    late.push(...batch.late);
    return errors;
  }

  return {
    tasks,
    late,
    logOf,
    stateOf,
    transact,
    append,
    write: (topic, key, value, timestamp = 0) =>
      append(topic, { key, value: JSON.stringify(value), timestamp }),
    setRow(topic, key, value) {
      const record = append(topic, { key, value });
      stateOf(topic, record.partition).set(key, toRow(record));
    },
    drain() {
      const errors = [];
      for (const task of tasks) while (unread(task).length > 0) errors.push(...transact(task));
      return errors;
    },
    read: (topic) =>
      numbers
        .flatMap((partition) => logOf(topic, partition))
        .map(({ key, value }) => [key, JSON.parse(value)]),
    windowsIn: (changelog) =>
      numbers
        .flatMap((partition) => [...stateOf(changelog, partition).keys()])
        .filter((key) => key.startsWith('window:')),
  };
}

function held(map, key, fresh) {
  if (!map.has(key)) map.set(key, fresh);
  return map.get(key);
}
