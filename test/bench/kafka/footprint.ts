import { setTimeout as delay } from 'node:timers/promises';
import { residentMb, unsharedMb } from '../memory.ts';
import { ageMs } from '../processes.ts';
import { sum, whole } from '../report.ts';
import type { Arena } from './arena.ts';
import { type Comparison, samplesOf } from './comparison.ts';
import { DEFAULTS, type Side, type SideName, startSide } from './sides.ts';
import { createTopic } from './topic.ts';

const MAX_ROUNDS = 3;
const RECORD_BYTES = 1000;
const SAMPLE_MS = 250;
/** How long a cluster idles before its memory is read, and how long it is then under load. */
const MAX_SECONDS = 2;
const target = { atMost: 1 / 3 };

const clusterMb = (side: Side) => sum(residentMb(side.pids()));

/** The clock starts with the first server process, so the formatting of Kafka's folders is left out. */
async function coldStart(arena: Arena, name: SideName, purpose = 'start') {
  await using side = await startSide(name);
  await createTopic(arena.client, side, DEFAULTS);
  const firstWriteMs = ageMs(side.pids());
  await delay(Math.min(arena.options.seconds, MAX_SECONDS) * 1000);
  const idleMb = clusterMb(side);
  console.log(`  ${purpose}: ${name}: ${whole(firstWriteMs)} ms, then ${whole(idleMb)} MB`);
  return { firstWriteMs, idleMb, idleUnsharedMb: unsharedMb(side.pids()) };
}

async function peakMb(arena: Arena, side: Side) {
  const sizesMb = [clusterMb(side)];
  const timer = setInterval(() => sizesMb.push(clusterMb(side)), SAMPLE_MS);
  try {
    await arena.produce(
      { side, recordBytes: RECORD_BYTES, setting: DEFAULTS },
      Math.min(arena.options.seconds, MAX_SECONDS),
    );
  } finally {
    clearInterval(timer);
  }
  return Math.max(...sizesMb);
}

/** A start on empty folders, and the resident memory of all server processes, each side at its defaults. */
export async function footprint(arena: Arena): Promise<Comparison[]> {
  const rounds = Math.min(arena.options.rounds, MAX_ROUNDS);
  // The client loads its classes in this one.
  await coldStart(arena, arena.names[0], 'warm-up');
  const entries = arena.names.map((name) => ({ name }));
  const starts = await arena.alternate(entries, ({ name }) => coldStart(arena, name), rounds);
  const loaded = await arena.alternate(await arena.sides(), (side) => peakMb(arena, side), rounds);
  return [
    {
      measure: 'Cold start to the first acknowledged write',
      unit: 'ms',
      samples: samplesOf(starts, ({ firstWriteMs }) => firstWriteMs),
      target,
    },
    {
      measure: 'Memory of the cluster when idle',
      unit: 'MB',
      samples: samplesOf(starts, ({ idleMb }) => idleMb),
      target,
    },
    {
      measure: 'Memory when idle, with shared code counted once',
      unit: 'MB',
      samples: samplesOf(starts, ({ idleUnsharedMb }) => idleUnsharedMb),
    },
    {
      measure: 'Memory of the cluster under load',
      unit: 'MB',
      samples: samplesOf(loaded),
      target,
    },
  ];
}
