import { nearestKey, StartupError } from '@highwater/protocol';
import { type Entry, nameOf, quote, wrongValue } from './entries.ts';
import { NEVER } from './inert-topic-settings.ts';
import { ALL_BROKER_SETTINGS, CONTROLLER_SETTINGS, COORDINATOR_SETTINGS, namesOf } from './settings/index.ts';
import { TOPIC_SETTINGS } from './topic-config.ts';

// Decides what happens to a key that is not one of Highwater's settings: a warning, or a refusal to start.

export const OWN_KEYS: ReadonlySet<string> = new Set(
  Object.entries({ ...ALL_BROKER_SETTINGS, ...CONTROLLER_SETTINGS, ...COORDINATOR_SETTINGS }).flatMap(
    ([key, setting]) => namesOf(key, setting),
  ),
);

interface Unsafe {
  /** The one value, besides an empty one, that is safe to ignore. */
  readonly harmless?: string;
  /** Matches the safe values where there are several. `harmless` then only describes them. */
  readonly accepts?: RegExp;
  readonly reason: string;
}

const NO_PLUGINS: Unsafe = {
  reason: "Highwater does not load Java's classes, and would go on without its checks.",
};
const ONLY_PEM: Unsafe = { harmless: 'PEM', reason: 'Highwater reads only PEM files.' };
const ONLY_FILES: Unsafe = {
  reason: 'Highwater reads keys and certificates only from the files of the `.location` keys.',
};
const OLD_TIMESTAMPS: Unsafe = {
  harmless: NEVER,
  reason: 'Highwater would store records that are older than this.',
};
const THREE_COPIES: Unsafe = {
  harmless: '1 to 3',
  accepts: /^[1-3]$/,
  reason: 'Offsets and transactions are kept in `__coordinator`, which starts with at most 3 replicas.',
};
const COMPACTS = 'Highwater would go on compacting topics, which removes records.';
const ANY_LISTENER = 'listener.name.*';

/** Kafka's keys that are not safe to ignore, since they promise a protection or decide what is stored and kept. */
export const UNSAFE_KEYS: ReadonlyMap<string, Unsafe> = new Map([
  [
    'allow.everyone.if.no.acl.found',
    { harmless: 'false', reason: 'Highwater denies whatever no ACL allows.' },
  ],
  [
    'ssl.client.auth',
    { harmless: 'none', reason: "Highwater does not ask for clients' certificates. They log in with SASL." },
  ],
  [ANY_LISTENER, { reason: 'Every listener has the same certificate, mechanisms, users and limits.' }],
  [
    'sasl.jaas.config',
    { reason: 'Users come from `admin.password` and `highwater users`, and not from JAAS.' },
  ],
  ['connections.max.reauth.ms', { harmless: '0', reason: 'Highwater does not make a client log in again.' }],
  ['max.connections.per.ip.overrides', { reason: 'Every address has the same limit.' }],
  [
    'ssl.cipher.suites',
    { reason: 'Highwater uses the ciphers of Node.js, which `--tls-cipher-list` in `NODE_OPTIONS` sets.' },
  ],
  ['ssl.keystore.type', ONLY_PEM],
  ['ssl.truststore.type', ONLY_PEM],
  ['ssl.keystore.key', ONLY_FILES],
  ['ssl.keystore.certificate.chain', ONLY_FILES],
  ['ssl.truststore.certificates', ONLY_FILES],
  ['ssl.engine.factory.class', NO_PLUGINS],
  ['security.providers', NO_PLUGINS],
  ['sasl.server.callback.handler.class', NO_PLUGINS],
  ['principal.builder.class', NO_PLUGINS],
  ['create.topic.policy.class.name', { reason: 'Highwater would create topics that the policy forbids.' }],
  ['alter.config.policy.class.name', { reason: 'Highwater would make changes that the policy forbids.' }],
  ['log.cleaner.enable', { harmless: 'true', reason: COMPACTS }],
  ['log.cleaner.threads', { harmless: '1 or more', accepts: /^[1-9]\d*$/, reason: COMPACTS }],
  [
    'log.cleaner.max.compaction.lag.ms',
    {
      harmless: NEVER,
      reason: 'Compaction has no deadline, so a replaced or deleted value could stay for longer.',
    },
  ],
  ['log.message.timestamp.before.max.ms', OLD_TIMESTAMPS],
  ['log.message.timestamp.difference.max.ms', OLD_TIMESTAMPS],
  [
    'compression.type',
    {
      harmless: 'producer, or a codec',
      accepts: /^(producer|gzip|snappy|lz4|zstd)$/i,
      reason: 'Batches are served as their producer compressed them, so readers would still need codecs.',
    },
  ],
  ['offsets.topic.replication.factor', THREE_COPIES],
  ['transaction.state.log.replication.factor', THREE_COPIES],
  [
    'transaction.state.log.min.isr',
    {
      harmless: '1 or 2',
      accepts: /^[12]$/,
      reason: 'Transactions are kept in `__coordinator`, which follows `min.insync.replicas`.',
    },
  ],
  // This is a client's key. On a broker it would protect no listener.
  [
    'security.protocol',
    {
      harmless: 'PLAINTEXT',
      reason: "A listener's protocol comes from its name or `listener.security.protocol.map`.",
    },
  ],
]);

/** `checkExposure` judges this key, once the listeners are known. */
const AUTHORIZER = 'authorizer.class.name';
const LISTENER_PROTECTION =
  /^listener\.name\..+\.(ssl|sasl|principal|max\.connections|connections\.max\.reauth)\b/;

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
  ['ssl.keystore.password', 'The password of an encrypted PEM key is ssl.key.password.'],
  ['ssl.endpoint.identification.algorithm', 'Host names are always verified.'],
  ['port', USE_LISTENERS],
  ['host.name', USE_LISTENERS],
  ['advertised.port', USE_ADVERTISED],
  ['advertised.host.name', USE_ADVERTISED],
  ['log.flush.interval.messages', USE_FLUSH],
  ['log.flush.interval.ms', USE_FLUSH],
  // This is a real key of Kafka's, and not a misspelling of `replica.fetch.max.bytes`.
  ['replica.fetch.min.bytes', 'A fetch is answered as soon as there is a record.'],
]);

/** The first words of Kafka's other broker keys. */
const KAFKA_FAMILIES =
  /^(auto|background|broker|client|compression|connections?|control|controlled|controller|delegation|delete|early|failed|fetch|group|initial|inter|kafka|leader|listener|log|max|metadata|metrics?|num|offsets?|password|principal|process|producer|queued|quota|remote|replica|replication|reserved|sasl|security|share|socket|ssl|super|telemetry|transaction|transactional|zookeeper)\./;

/**
 * Returns the warning for a key that is not Highwater's. Throws where ignoring the key is not safe. That includes a
 * misspelt key, whose setting would silently keep its default.
 */
export function judgeForeignKey(entry: Entry): string | undefined {
  const { key, text, origin } = entry;
  if (key === AUTHORIZER) return undefined;
  const unsafe = UNSAFE_KEYS.get(LISTENER_PROTECTION.test(key) ? ANY_LISTENER : key);
  const isHarmless = unsafe?.accepts?.test(text) ?? text.toLowerCase() === unsafe?.harmless?.toLowerCase();
  if (unsafe && text !== '' && !isHarmless) {
    throw wrongValue(entry, `${unsafe.reason} Remove the key to start without it.`);
  }
  const ignored = `${nameOf(entry)} has no effect in Highwater.`;
  if (unsafe) return ignored;
  if (ADVICE.has(key)) return `${ignored} ${ADVICE.get(key)}`;

  const meant =
    Object.entries(TOPIC_SETTINGS).find(([name]) => name === key)?.[1] ??
    nearestKey(key, [...OWN_KEYS, ...UNSAFE_KEYS.keys(), AUTHORIZER]);
  if (meant)
    throw new StartupError(`${quote(key)} (${origin}) is not a service's setting. Did you mean ${meant}?`);
  if (KAFKA_FAMILIES.test(key)) return ignored;
  // Such a key is not shown, since it may be part of a secret that was split by a line break or an "=".
  if (!/^[\w.-]+$/.test(key) || (!key.includes('.') && /^=*$/.test(text)))
    return `A key (${origin}) is not a known setting, and is ignored.`;
  return `${quote(key)} (${origin}) is not a known setting, and is ignored.`;
}
