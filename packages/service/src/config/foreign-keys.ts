import { StartupError } from '@highwater/protocol';
import { type Entry, quote, wrongValue } from './entries.ts';
import { nearestKey } from './nearest-key.ts';
import {
  BROKER_SETTINGS,
  CONTROLLER_SETTINGS,
  COORDINATOR_SETTINGS,
  namesOf,
  SERVICE_SETTINGS,
} from './settings.ts';
import { TOPIC_SETTINGS } from './topic-config.ts';

export const OWN_KEYS: ReadonlySet<string> = new Set(
  Object.entries({
    ...SERVICE_SETTINGS,
    ...CONTROLLER_SETTINGS,
    ...COORDINATOR_SETTINGS,
    ...BROKER_SETTINGS,
  }).flatMap(([key, setting]) => namesOf(key, setting)),
);

/** Kafka's keys that promise a protection, with the one value besides an empty one that promises none. */
export const UNSAFE_KEYS: ReadonlyMap<string, { readonly harmless?: string; readonly reason: string }> =
  new Map([
    [
      'authorizer.class.name',
      { reason: 'Highwater has no ACLs, so every client could read and write every topic.' },
    ],
    ['create.topic.policy.class.name', { reason: 'Highwater would create topics that the policy forbids.' }],
    ['alter.config.policy.class.name', { reason: 'Highwater would make changes that the policy forbids.' }],
    [
      'security.inter.broker.protocol',
      { harmless: 'PLAINTEXT', reason: 'Highwater does not encrypt replication.' },
    ],
  ]);

const USE_STORE = 'Set metadata.url instead.';
const USE_LISTENERS = 'Set listeners instead.';
const USE_ADVERTISED = 'Set advertised.listeners instead.';
const USE_FLUSH = 'flush.before.ack decides when records are synced.';

const ADVICE: ReadonlyMap<string, string> = new Map([
  ['zookeeper.connect', USE_STORE],
  ['controller.quorum.voters', USE_STORE],
  ['controller.quorum.bootstrap.servers', USE_STORE],
  ['controller.listener.names', 'The listeners that it names are not opened.'],
  ['inter.broker.listener.name', 'Brokers call each other on internal.listener.'],
  ['port', USE_LISTENERS],
  ['host.name', USE_LISTENERS],
  ['advertised.port', USE_ADVERTISED],
  ['advertised.host.name', USE_ADVERTISED],
  ['log.flush.interval.messages', USE_FLUSH],
  ['log.flush.interval.ms', USE_FLUSH],
  // Kafka's own key, although it is two letters from one of ours.
  ['replica.fetch.min.bytes', 'A fetch is answered as soon as there is a record.'],
]);

/** The first words of Kafka's other broker keys. */
const KAFKA_FAMILIES =
  /^(auto|background|broker|client|compression|connections?|control|controlled|controller|delegation|delete|early|failed|fetch|group|initial|inter|kafka|leader|listener|log|max|metadata|metrics?|num|offsets?|password|principal|process|producer|queued|quota|remote|replica|replication|reserved|sasl|security|share|socket|ssl|super|telemetry|transaction|transactional|zookeeper)\./;

/**
 * The warning for a key that is not Highwater's. Throws where going on without it is not safe, which
 * includes a misspelt key: its setting would silently keep the default.
 */
export function judgeForeignKey(entry: Entry): string {
  const { key, text, origin } = entry;
  const unsafe = UNSAFE_KEYS.get(key);
  if (unsafe && text !== '' && text.toLowerCase() !== unsafe.harmless?.toLowerCase()) {
    throw wrongValue(entry, `${unsafe.reason} Remove the key to start without it.`);
  }
  const ignored = `${key} (${origin}) has no effect in Highwater.`;
  if (ADVICE.has(key)) return `${ignored} ${ADVICE.get(key)}`;

  const meant =
    Object.entries(TOPIC_SETTINGS).find(([name]) => name === key)?.[1] ?? nearestKey(key, OWN_KEYS);
  if (meant)
    throw new StartupError(`${quote(key)} (${origin}) is not a service's setting. Did you mean ${meant}?`);
  if (unsafe || KAFKA_FAMILIES.test(key)) return ignored;
  return `${quote(key)} (${origin}) is not a known setting, and is ignored.`;
}
