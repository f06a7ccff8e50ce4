import { Connection } from '@highwater/client/internal';
import { type Cluster, type ClusterOptions, startCluster } from '@highwater/testing';
import { afterAll, beforeAll, expect } from 'vitest';
import { type Authority, createAuthority } from './certificates.ts';
import { eventually } from './commands.ts';
import { ADMIN_PASSWORD, aclFor, passwordOf } from './secured.ts';

/** One cluster for a test file, with TLS on every port and a login for every client. */
export function sharedTlsCluster(options: ClusterOptions = {}) {
  const shared = {
    cluster: undefined as Cluster,
    authority: undefined as Authority,

    /** The client's options, with every check of the certificate. */
    as: (username: string, password = passwordOf(username)) => ({
      bootstrap: shared.cluster.bootstrap,
      auth: { username, password },
      tls: { ca: shared.authority.ca },
    }),

    /** Resolves once every broker has the same users and ACLs. */
    async asAdmin(request: string, body?: object) {
      const [method, path] = request.split(' ');
      await send(shared.cluster.url, { method, path, body });
      await shared.accessSettled();
    },

    accessSettled: () =>
      eventually(async () => {
        for (const path of ['/v1/users', '/v1/acls']) {
          const [first, ...rest] = await Promise.all(
            shared.cluster.urls.map((url) => send(url, { method: 'GET', path })),
          );
          for (const other of rest) expect(other).toEqual(first);
        }
      }),

    grant: (user: string, ...rights: string[]) =>
      shared.asAdmin('POST /v1/acls', { acls: rights.map((right) => aclFor(user, right)) }),

    async addUser(user: string, ...rights: string[]) {
      await shared.asAdmin(`PUT /v1/users/${user}`, { password: passwordOf(user) });
      if (rights.length > 0) await shared.grant(user, ...rights);
    },

    /** A file of settings for the Java client. */
    javaSettings(user: string, { password = passwordOf(user), mechanism = 'SCRAM-SHA-512', more = [] } = {}) {
      const module = mechanism === 'PLAIN' ? 'plain.PlainLoginModule' : 'scram.ScramLoginModule';
      const lines = [
        'security.protocol=SASL_SSL',
        `sasl.mechanism=${mechanism}`,
        `sasl.jaas.config=org.apache.kafka.common.security.${module} required \\`,
        `  username="${user}" password="${password}";`,
        'ssl.truststore.type=PEM',
        `ssl.truststore.location=${shared.authority.caFile}`,
        ...more,
      ];
      return shared.authority.write(lines.join('\n'));
    },
  };
  function send(bootstrap: string, request: object) {
    const connection = new Connection({ ...shared.as('admin'), bootstrap });
    return connection.send(request).finally(() => connection.close());
  }
  beforeAll(async () => {
    shared.authority = await createAuthority();
    const auth = { username: 'admin', password: ADMIN_PASSWORD };
    const { certificateFile, keyFile, caFile } = await shared.authority.issue();
    shared.cluster = await startCluster({ ...options, auth, tls: { certificateFile, keyFile, caFile } });
  });
  afterAll(async () => {
    await shared.cluster?.stop();
    shared.authority?.remove();
  });
  return shared;
}
