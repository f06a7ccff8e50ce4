import {
  anyText,
  integer,
  listOf,
  MAX_INT32,
  oneOf,
  optional,
  plainText,
  type ValueType,
} from '../value-types.ts';

const pemFile: ValueType<string | null> = optional({
  allowed: "a PEM file's path, without quotes, a leading ~ or a trailing comment",
  parse: (text) => (/^~|-----BEGIN/.test(text) ? undefined : plainText.parse(text)),
});

const listenerName: ValueType<string> = {
  allowed: "a listener's name",
  parse: (text) => (/^[\w-]+$/.test(text) ? text.toUpperCase() : undefined),
};

const interBrokerProtocol: ValueType<'PLAINTEXT' | 'SSL'> = {
  allowed: 'PLAINTEXT or SSL',
  // A `SASL_` prefix is accepted and ignored, since the cluster's secret does what SASL does between Kafka's
  // brokers.
  parse: (text) => oneOf('PLAINTEXT', 'SSL').parse(text.replace(/^SASL_/i, '')),
};

/** Every service's settings for TLS, and for listeners that have no login. */
export const TLS_SETTINGS = {
  'allow.unauthenticated.listeners': {
    type: listOf(listenerName),
    default: '',
    description:
      'The listeners beyond loopback that may run with no login. `METRICS` names `metrics.listener`.',
  },
  'security.inter.broker.protocol': {
    type: interBrokerProtocol,
    default: 'PLAINTEXT',
    description: 'Whether `internal.listener` has TLS. Every service of a cluster needs the same value.',
  },
  'ssl.keystore.location': {
    type: pemFile,
    default: '',
    description: "The service's private key and certificate chain, in one file.",
  },
  'ssl.certificate.location': {
    type: pemFile,
    default: '',
    description: 'The certificate chain, in place of `ssl.keystore.location`.',
  },
  'ssl.key.location': {
    type: pemFile,
    default: '',
    description: 'The private key of `ssl.certificate.location`.',
  },
  'ssl.key.password': {
    type: optional(anyText),
    default: '',
    description: 'The password of a private key that is encrypted.',
  },
  'ssl.truststore.location': {
    type: pemFile,
    default: '',
    description:
      'The certificates to trust in calls to other services. Unset, they are those that Node.js trusts.',
  },
  'ssl.enabled.protocols': {
    type: listOf(oneOf('TLSv1.2', 'TLSv1.3'), 1),
    default: 'TLSv1.2,TLSv1.3',
    description: "The versions of TLS that the service's ports accept.",
  },
  'ssl.reload.interval.ms': {
    type: integer(10, MAX_INT32),
    default: '10000',
    description: 'How often the service looks for renewed certificates and keys.',
  },
  'metadata.ssl.truststore.location': {
    type: pemFile,
    default: '',
    description:
      'The certificates to trust for Redis and its Sentinels. Unset, they are those that Node.js trusts.',
  },
  'metadata.ssl.keystore.location': {
    type: pemFile,
    default: '',
    description: 'A private key and certificate chain, for a Redis that asks its clients for one.',
  },
} as const;
