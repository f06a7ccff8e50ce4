import { parseStoreUrl } from '@highwater/metadata';
import { StartupError } from '@highwater/protocol';
import { formatAddress, isLoopback } from './addresses.ts';
import type { Layers } from './layers.ts';
import { protocolOf } from './listeners.ts';
import type { BrokerConfig, ServiceConfig } from './settings/index.ts';

const ALLOW = 'allow.unauthenticated.listeners';
const KAFKA_AUTHORIZER = /^(kafka|org\.apache\.kafka)\./;

/**
 * Throws `StartupError` for settings that would leave a service less protected than its operator is likely to
 * think.
 */
export function checkExposure(config: ServiceConfig | BrokerConfig, layers: Layers): void {
  const broker = 'listeners' in config ? config : undefined;
  checkMetrics(config);
  checkStore(config, layers);
  checkCertificate(config, broker, layers);
  if (broker) {
    checkListeners(broker);
    checkAuthorizer(broker, layers);
    checkKafkaListeners(broker, layers);
  }
  const paths = unencryptedPaths(config, broker);
  if (paths.length > 0)
    layers.warn('listeners without TLS', `Passwords cross the network without TLS: ${paths.join('; ')}.`);
}

function checkMetrics(config: ServiceConfig): void {
  const metrics = config['metrics.listener'];
  if (!metrics || isLoopback(metrics.host) || config[ALLOW].includes('METRICS')) return;
  throw new StartupError(
    `metrics.listener (${formatAddress(metrics)}) is beyond loopback and has no login, so anyone who can reach it could read the names of topics and groups. Bind it to 127.0.0.1, or allow that with ${ALLOW}=${[...config[ALLOW], 'METRICS'].join()}.`,
  );
}

function checkListeners(config: BrokerConfig): void {
  const open = config.listeners.filter(
    ({ name, host }) => !isLoopback(host) && !needsLogin(config, name) && !config[ALLOW].includes(name),
  );
  if (open.length === 0) return;
  const shown = open.map((listener) => `${listener.name}://${formatAddress(listener)}`).join(', ');
  const names = open.map(({ name }) => name);
  throw new StartupError(
    `Anyone who can reach ${shown} could use the cluster, as that is beyond loopback and has no login. Either require one, with listener.security.protocol.map=${names.map((name) => `${name}:SASL_SSL`).join()}, a certificate and admin.password, or allow that with ${ALLOW}=${[...config[ALLOW], ...names].join()}.`,
  );
}

function checkAuthorizer(config: BrokerConfig, layers: Layers): void {
  const authorizer = layers.find('authorizer.class.name')?.text;
  if (hasAnySasl(config)) {
    if (authorizer && !KAFKA_AUTHORIZER.test(authorizer))
      layers.warn(
        'authorizer.class.name',
        "authorizer.class.name is not loaded. Highwater's own ACLs apply.",
      );
  } else if (authorizer) {
    throw layers.conflict(
      'authorizer.class.name',
      'ACLs are enforced only on a broker with a SASL listener. Make one SASL_SSL, or remove the key.',
    );
  } else if (config['admin.password'] !== null) {
    layers.warn('admin.password', 'admin.password protects nothing, because no listener has SASL.');
  }
}

/**
 * Kafka uses these listeners for the traffic that goes over the internal port here, so TLS on them requires TLS
 * there.
 */
function checkKafkaListeners(config: BrokerConfig, layers: Layers): void {
  if (config['security.inter.broker.protocol'] === 'SSL') return;
  for (const key of ['inter.broker.listener.name', 'controller.listener.names']) {
    if (layers.listenerNames(key).some((name) => protocolOf(name, config)?.endsWith('SSL'))) {
      throw layers.conflict(
        key,
        'It has TLS, but services call each other on internal.listener. Set security.inter.broker.protocol=SSL.',
      );
    }
  }
}

function checkStore(config: ServiceConfig, layers: Layers): void {
  const store = parseStoreUrl(config['metadata.url']);
  if (store?.kind === 'file' || store?.tls) return;
  const tlsKey =
    (['metadata.ssl.truststore.location', 'metadata.ssl.keystore.location'] as const).find(
      (key) => config[key],
    ) ?? ['zookeeper.ssl.client.enable'].find((key) => layers.find(key)?.text.toLowerCase() === 'true');
  if (tlsKey)
    throw layers.conflict(tlsKey, 'metadata.url has no TLS. Start it with rediss:// or rediss+sentinel://.');
}

function checkCertificate(config: ServiceConfig, broker: BrokerConfig | undefined, layers: Layers): void {
  const keystore = config['ssl.keystore.location'];
  const [certificate, key] = [config['ssl.certificate.location'], config['ssl.key.location']];
  if (keystore && (certificate ?? key))
    throw layers.conflict(
      'ssl.keystore.location',
      'Set it, or ssl.certificate.location and ssl.key.location, but not both.',
    );
  if (!certificate !== !key)
    throw new StartupError('ssl.certificate.location and ssl.key.location need each other. Set both.');
  const listener = [...(broker?.listenerProtocols ?? [])].find(([, protocol]) => protocol.endsWith('SSL'));
  const isInternal = config['security.inter.broker.protocol'] === 'SSL';
  const user = listener ? `The listener ${listener[0]}` : isInternal && 'security.inter.broker.protocol';
  if (user && !keystore && !certificate) {
    throw new StartupError(
      `${user} asks for TLS, which needs a certificate. Set ssl.keystore.location to a PEM file with the key and the chain, or set ssl.certificate.location and ssl.key.location.`,
    );
  }
  // Only a broker warns, since a controller or coordinator may share its file with brokers that use the
  // certificate.
  if (broker && !user && (keystore ?? certificate))
    layers.warn('unused certificate', 'The certificate is not used, because no listener is SSL or SASL_SSL.');
}

function unencryptedPaths(config: ServiceConfig, broker: BrokerConfig | undefined): string[] {
  const paths = (broker?.listeners ?? [])
    .filter(({ name, host }) => broker?.listenerProtocols.get(name) === 'SASL_PLAINTEXT' && !isLoopback(host))
    .map(({ name }) => `to the listener ${name} (make it SASL_SSL)`);
  // Without logins, the cluster's secret gives no more access than the public port does.
  const hasLogins = broker !== undefined && hasAnySasl(broker);
  const isInternalPlain = config['security.inter.broker.protocol'] === 'PLAINTEXT';
  if (hasLogins && isInternalPlain && !isLoopback(config['internal.listener'].host))
    paths.push("to internal.listener, as the cluster's secret (set security.inter.broker.protocol=SSL)");
  const store = parseStoreUrl(config['metadata.url']);
  if (store && store.kind !== 'file' && !store.tls) {
    const servers = store.kind === 'redis' ? [store.server] : store.sentinels;
    const hasPassword = store.password ?? (store.kind === 'sentinel' && store.sentinelPassword);
    if ((hasLogins || hasPassword) && servers.some(({ host }) => !isLoopback(host)))
      paths.push('to Redis (start metadata.url with rediss)');
  }
  return paths;
}

export function needsLogin(config: BrokerConfig, name: string): boolean {
  return config.listenerProtocols.get(name)?.startsWith('SASL_') === true;
}

function hasAnySasl(config: BrokerConfig): boolean {
  return config.listeners.some(({ name }) => needsLogin(config, name));
}
