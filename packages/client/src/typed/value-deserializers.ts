import { misuse } from '../checks.ts';
import type { AsyncDeserializer } from '../serialization.ts';
import { isTopic, type Topic } from '../topic.ts';
import { typedDeserializer } from './serialization.ts';

/** Gives the deserializer of a topic's values. */
export type ValueDeserializers = (topic: string) => AsyncDeserializer<unknown>;

/** Has the values of the typed topics among `wanted` checked after `deserializer` has read them. */
export function valueDeserializersOf(
  wanted: readonly unknown[],
  deserializer: AsyncDeserializer<unknown>,
): ValueDeserializers {
  const topics = new Map<string, Topic>();
  for (const topic of wanted.filter(isTopic)) {
    if ((topics.get(topic.name) ?? topic).schema !== topic.schema)
      throw misuse(`The topic ${topic.name} is given twice, with two schemas.`);
    topics.set(topic.name, topic);
  }
  if (topics.size === 0) return () => deserializer;
  const typed = new Map([...topics].map(([name, topic]) => [name, typedDeserializer(topic, deserializer)]));
  return (topic) => typed.get(topic) ?? deserializer;
}
