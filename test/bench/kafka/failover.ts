import { whole } from '../report.ts';
import type { Arena } from './arena.ts';
import { type Comparison, samplesOf } from './comparison.ts';
import { DEFAULTS, type Side } from './sides.ts';
import { createTopic } from './topic.ts';

/** Each costs Kafka a session timeout and a restart. */
const MAX_KILLS = 3;

async function pauseMs(arena: Arena, side: Side) {
  const { client } = arena;
  await using topic = await createTopic(client, side, DEFAULTS);
  await topic.expectReplicated(0);
  // Highwater's controller survives the kill, so Kafka's does too.
  const { partition, leader } = (await topic.describe()).find(
    ({ leader }) => leader !== side.controllerBroker(),
  );
  await arena.settle();
  const victim = [topic.name, partition, side.pidOf(leader)];
  const ms = Number(
    await client.run('Pause', side.bootstrap, ...victim, ...arena.producerSettings(DEFAULTS)),
  );
  console.log(`  failover: ${side.name}, broker ${leader}: ${whole(ms)} ms`);
  await side.restart(leader);
  return ms;
}

/** The longest that Kafka's producer waits for an acknowledgement after `kill -9` of its partition's leader. */
export async function failover(arena: Arena): Promise<Comparison[]> {
  const kills = Math.min(arena.options.rounds, MAX_KILLS);
  const runs = await arena.alternate(
    await arena.sides({ warm: false }),
    (side) => pauseMs(arena, side),
    kills,
  );
  return [
    {
      measure: 'Pause after kill -9 of a leader',
      unit: 'ms',
      samples: samplesOf(runs),
      target: { atMost: 0.1 },
    },
  ];
}
