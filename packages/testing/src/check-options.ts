import type { NewTopic } from '@highwater/client';
import { AUTH_OPTIONS, checkOptionNames, type OptionNames, TOPIC_OPTIONS } from '@highwater/client/internal';
import { MAX_SERVICES_OF_A_KIND, PLANNED_KEYS } from '@highwater/supervisor';
import type { ClusterOptions, ClusterTls } from './cluster.ts';

const MAX_PORT = 65_535;

const OPTIONS: OptionNames<ClusterOptions> = {
  brokers: true,
  controllers: true,
  coordinators: true,
  singleProcess: true,
  port: true,
  topics: true,
  config: true,
  metadataUrl: true,
  dir: true,
  auth: true,
  tls: true,
};
const TLS_OPTIONS: OptionNames<ClusterTls> = { certificateFile: true, keyFile: true, caFile: true };

/** Throws for options that are plainly wrong, before any process is started. */
export function checkOptions(options: ClusterOptions): void {
  checkOptionNames('startCluster', options, OPTIONS);
  const { singleProcess = false, topics = [], config = {}, auth, tls } = options;
  for (const name of ['brokers', 'controllers', 'coordinators'] as const)
    checkWhole(name, options[name], MAX_SERVICES_OF_A_KIND);
  checkWhole('port', options.port, MAX_PORT);
  if (typeof singleProcess !== 'boolean') throw new TypeError('singleProcess must be true or false.');
  checkTopics(topics);
  checkConfig(config);
  if (auth) {
    checkOptionNames("startCluster's auth", auth, AUTH_OPTIONS);
    if (!(auth.username && auth.password)) throw new TypeError('auth needs a username and a password.');
  }
  if (tls) {
    checkOptionNames("startCluster's tls", tls, TLS_OPTIONS);
    if (!(tls.certificateFile && tls.keyFile))
      throw new TypeError('tls needs a certificateFile and a keyFile.');
  }
}

function checkWhole(name: string, value: number | undefined, max: number): void {
  if (value === undefined || (Number.isInteger(value) && value >= 1 && value <= max)) return;
  const shown = typeof value === 'string' ? `the string "${value}"` : value;
  throw new RangeError(`${name} is ${shown}. Use a whole number from 1 to ${max}.`);
}

function checkTopics(topics: readonly (string | NewTopic)[]): void {
  if (!Array.isArray(topics))
    throw new TypeError("topics must be a list, such as ['audit', { name: 'orders', partitions: 3 }].");
  for (const topic of topics)
    if (typeof topic !== 'string')
      checkOptionNames<NewTopic>('A topic of startCluster', topic, TOPIC_OPTIONS);
}

function checkConfig(config: NonNullable<ClusterOptions['config']>): void {
  if (Object.prototype.toString.call(config) !== '[object Object]')
    throw new TypeError("config must be an object, such as { 'min.insync.replicas': 2 }.");
  for (const [key, value] of Object.entries(config)) {
    if (PLANNED_KEYS.includes(key.trim().toLowerCase()))
      throw new TypeError(`startCluster sets ${key} itself. See the options port, dir and metadataUrl.`);
    // Any other value would reach the services as text such as "undefined" or "[object Object]".
    if (!['string', 'number', 'bigint', 'boolean'].includes(typeof value) && !Array.isArray(value))
      throw new TypeError(`config gives ${key} neither a string, a number nor a boolean.`);
  }
}
