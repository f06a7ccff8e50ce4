import { loadConfig } from '@highwater/config';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { ALERTS, textOf } from '../support/deploy.ts';
import { RESOURCES, variablesOf, workloadOf } from '../support/kubernetes.ts';

const KINDS = ['broker', 'controller', 'coordinator'] as const;
const configOf = <Kind extends (typeof KINDS)[number]>(kind: Kind, env: Record<string, string>) =>
  loadConfig(kind, { env, overrides: [] });
const namesOf = (wanted: string) =>
  RESOURCES.filter(({ kind }) => kind === wanted).map(({ metadata }) => metadata.name);

test.each(KINDS)("a %s takes its pod's settings, and listens where the manifests look for it", (kind) => {
  const { config, warnings } = configOf(kind, variablesOf(kind, ['base']));
  expect(warnings).toEqual([expect.stringContaining('without TLS')]);
  expect(config['internal.advertised.host']).toBe(`${kind}-1.${workloadOf(kind).spec.serviceName}.logs.svc`);
  const { hostname, password } = new URL(config['metadata.url']);
  expect(password).toBe('the-redis-password');
  expect(namesOf('Service')).toEqual(expect.arrayContaining([kind, ...hostname.split(',')]));

  const ports = Object.fromEntries(
    workloadOf(kind).container.ports.map((port) => [port.name, port.containerPort]),
  );
  expect(ports).toEqual({
    client: 'listeners' in config ? config.listeners[0].port : undefined,
    internal: config['internal.listener'].port,
    metrics: config['metrics.listener'].port,
  });
  const { ingress } = RESOURCES.find(({ metadata }) => metadata.name === 'services').spec;
  expect(ingress.flatMap((rule) => rule.ports.map(({ port }) => port))).toEqual(
    expect.arrayContaining(Object.values(ports)),
  );
});

test('a broker gets its id from its pod, asks for a login, and keeps its records on its volume', () => {
  const { config } = configOf('broker', variablesOf('broker', ['base']));
  expect(config).toMatchObject({
    'broker.id': 1,
    'admin.password': 'the-admin-password',
    'advertised.listeners': [{ host: 'broker-1.broker.logs.svc', port: 9092 }],
    'http.allowed.hosts': expect.arrayContaining(['highwater.logs.svc']),
  });
  expect([...config.listenerProtocols.values()]).toEqual(['SASL_PLAINTEXT']);
  expect(config['log.dirs']).toBe(`${workloadOf('broker').container.volumeMounts[0].mountPath}/data`);
});

test.each(KINDS)('with the TLS overlay, no password of a %s crosses the network in the clear', (kind) => {
  const { config, warnings } = configOf(kind, variablesOf(kind, ['base', 'tls']));
  expect([config['security.inter.broker.protocol'], warnings]).toEqual(['SSL', []]);
});

test("Compose's services take their settings, and Prometheus scrapes each of them", () => {
  const { services } = parse(textOf('docker-compose.yml').replace(/\$\{\w+:-(\w+)\}/g, '$1'), {
    merge: true,
  });
  const targets = Object.entries<{ command: (typeof KINDS)[number]; environment: Record<string, string> }>(
    services,
  )
    .filter(([, { command }]) => KINDS.includes(command))
    .map(([name, { command, environment }]) => {
      const { config, warnings } = configOf(command, environment);
      expect(warnings).toEqual([]);
      return `${name}:${config['metrics.listener'].port}`;
    });
  const [job] = parse(textOf('deploy/prometheus/prometheus.yml')).scrape_configs;
  expect(job.static_configs[0].targets).toEqual(targets.toSorted());
});

test('the manual says what to do for each alert, and for no other', () => {
  const documented = textOf('docs/operations.md').match(/(?<=^\| `)Highwater\w+/gm);
  expect(documented.toSorted()).toEqual(ALERTS.map(({ alert }) => alert).toSorted());
});
