import { once } from 'node:events';
import { type AddressInfo, connect, createServer, type Socket } from 'node:net';
import { join } from 'node:path';
import { type MetadataStore, openStore, type StoreCursor } from '@highwater/metadata';
import { StartupError } from '@highwater/protocol';
import { Redis } from 'ioredis';
import { expect, onTestFinished, test } from 'vitest';
import { eventually, freePort, launch, succeed, temporaryDirectory } from '../support/commands.ts';
import {
  describeWithLocalRedis,
  describeWithRedis,
  type RedisOptions,
  startRedis,
  type TestRedis,
} from '../support/redis.ts';
import { commit, leaseRequest, look, openForTest } from '../support/stores.ts';

async function redisForTest(options?: RedisOptions) {
  const redis = await startRedis(options);
  onTestFinished(redis.stop);
  return redis;
}

async function refusal(url: string) {
  const error = await openForTest(url).catch((reason) => reason);
  expect(error).toBeInstanceOf(StartupError);
  return error.message as string;
}

/** Waits until the store is another instance, checks that the old cursor is useless, and gives the content. */
async function contentAfterForgetting(store: MetadataStore, cursor: StoreCursor) {
  const update = await eventually(async () => {
    const seen = await look(store, cursor);
    expect(seen.cursor.instance).not.toBe(cursor.instance);
    return seen;
  });
  expect(update.snapshot).toBe(true);
  expect(await store.transact({ ...cursor, revision: update.cursor.revision }, [['/stale', '']])).toBe(false);
  return update.changes;
}

/** A proxy whose open connections can go silent, as behind a firewall that has forgotten them. */
async function silenceableProxy(port: number) {
  const sockets: Socket[] = [];
  const server = createServer((near) => {
    const far = connect(port, '127.0.0.1');
    sockets.push(
      near.on('error', () => {}),
      far.on('error', () => {}),
    );
    near.pipe(far).pipe(near);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  return {
    url: `redis://127.0.0.1:${(server.address() as AddressInfo).port}`,
    silence() {
      for (const socket of sockets) socket.unpipe().pause();
    },
  };
}

/** Watches with MONITOR, and gives the keys that scripts have touched, apart from those that their calls did not declare. */
async function watchScripts(redis: TestRedis) {
  const client = new Redis({ host: '127.0.0.1', port: redis.port, protocol: 2, lazyConnect: true });
  const monitor = await client.monitor();
  onTestFinished(() => monitor.disconnect());
  const touched = { declared: new Set<string>(), undeclared: new Set<string>() };
  const end = new Promise<void>((resolve) => {
    let declared: string[] = [];
    monitor.on('monitor', (_time, [name = '', ...args]: string[], source: string) => {
      const command = name.toUpperCase();
      if (command === 'ECHO') resolve();
      if (command === 'EVAL') declared = args.slice(2, 2 + Number(args[1]));
      if (source !== 'lua' || command === 'PUBLISH') return;
      for (const key of args.filter((arg) => arg.startsWith('highwater:')))
        touched[declared.includes(key) ? 'declared' : 'undeclared'].add(key.slice('highwater:'.length));
    });
  });
  return async () => {
    await Promise.all([redis.command('ECHO', 'end'), end]);
    return { declared: [...touched.declared].sort(), undeclared: [...touched.undeclared] };
  };
}

test('a Redis that is not there stops the start, with a message that has no password', async () => {
  const port = await freePort();
  expect(await refusal(`redis://user:hunter2@127.0.0.1:${port}/2`)).toBe(
    `Cannot use the Redis at redis://127.0.0.1:${port}/2 (metadata.url): nothing listens there (connection refused). Check that Redis is running.`,
  );
});

describeWithRedis('the Redis store, as an operator meets it', () => {
  test('keeps plain values under readable keys, without listing keys', async () => {
    const redis = await redisForTest();
    const store = await openForTest(redis.url);
    await commit(store, ['/brokers/topics/test/partitions/0/state', '{"leader":2}']);
    await store.acquireLease(leaseRequest('/controller', 'x'));
    await look(store);
    expect(await redis.command('GET', 'highwater:/brokers/topics/test/partitions/0/state')).toBe(
      '{"leader":2}',
    );
    expect(await redis.command('PTTL', 'highwater:lease:/controller')).toBeGreaterThan(0);
    expect(await redis.command('INFO', 'commandstats')).not.toMatch(/cmdstat_(keys|scan):/);
  });

  test('declares every key that a script touches', async () => {
    const redis = await redisForTest();
    const touched = await watchScripts(redis);
    const [writer, reader] = [await openForTest(redis.url), await openForTest(redis.url)];
    const cursor = await commit(writer, ['/a', '1'], ['/b', '2'], ['/c', '3']);
    await commit(writer, ['/c', null]);
    await writer.acquireLease(leaseRequest('/held', 'x'));
    await writer.acquireLease(leaseRequest('/released', 'x'));
    expect((await look(reader, cursor)).leases.size).toBe(2);
    await writer.releaseLease('/released', 'x');
    expect((await look(reader)).changes).toHaveLength(2);

    // Without its token the store checks all its values, and with a value missing it removes the rest.
    await redis.command('HDEL', 'highwater:head', 'token');
    await writer.acquireLease(leaseRequest('/held', 'x'));
    expect((await look(reader)).changes).toHaveLength(2);
    await redis.command('DEL', 'highwater:/a');
    expect((await look(reader)).changes).toEqual([]);
    expect(await redis.command('EXISTS', 'highwater:/b')).toBe(0);

    expect(await touched()).toEqual({
      declared: ['/a', '/b', '/c', 'changes', 'head', 'keys', 'lease:/held', 'lease:/released', 'leases'],
      undeclared: [],
    });
  });

  test('gives snapshots of one instant while a writer keeps adding and removing keys', async () => {
    const redis = await redisForTest({ config: ['appendonly no'] });
    const [writer, reader] = [await openForTest(redis.url), await openForTest(redis.url)];
    const { instance } = await commit(writer, ['/1', '1']);
    const writes = Array.from({ length: 300 }, (_, index) => index + 1).map(
      (revision) => () =>
        writer.transact({ instance, revision }, [
          [`/${revision}`, null],
          [`/${revision + 1}`, `${revision + 1}`],
        ]),
    );
    const writing = (async () => {
      for (const write of writes) await write();
    })();
    for (let revision = 0; revision <= writes.length; ) {
      const { cursor, changes } = await look(reader);
      revision = cursor.revision;
      expect({ instance: cursor.instance, changes }).toEqual({
        instance,
        changes: [[`/${revision}`, `${revision}`]],
      });
    }
    await writing;
  });

  test('logs in with a password, and keeps databases apart', async () => {
    const redis = await redisForTest({ password: 'p@ss/w:rd#' });
    const [first, second] = [await openForTest(`${redis.url}/1`), await openForTest(`${redis.url}/2`)];
    await commit(first, ['/a', '1']);
    expect((await look(second)).changes).toEqual([]);
    expect(first.description).toBe(`redis://127.0.0.1:${redis.port}/1`);
  });

  test('names a missing or wrong password, a missing database and a missing permission', async () => {
    const redis = await redisForTest({
      password: 'hunter2',
      config: ['user weak on >hunter2 ~* &* +@all -info'],
    });
    const address = `127.0.0.1:${redis.port}`;
    const messages = [
      await refusal(`redis://${address}`),
      await refusal(`redis://:hunter3@${address}`),
      await refusal(`${redis.url}/99`),
      await refusal(`redis://weak:hunter2@${address}`),
    ];
    expect(messages).toEqual(
      ['needs a password', 'password is wrong', 'no database with that number', 'lacks a permission'].map(
        (text) => expect.stringContaining(text),
      ),
    );
    expect(messages.join()).not.toContain('hunter');
    expect(await redis.command('DBSIZE')).toBe(0);
  });

  test('waits for a Redis that starts a little later', async () => {
    const redis = await redisForTest();
    await redis.kill();
    const [store] = await Promise.all([openForTest(redis.url), redis.restart()]);
    expect((await commit(store, ['/a', '1'])).revision).toBe(1);
  });

  test('rejects calls during an outage, never sends them later, and is a new instance after it', async () => {
    const redis = await redisForTest();
    const store = await openForTest(redis.url);
    const cursor = await commit(store, ['/a', '1']);
    const waiting = expect(look(store, cursor, 600_000)).rejects.toThrow('Cannot use the Redis');
    await redis.kill();
    await waiting;
    await expect(store.acquireLease(leaseRequest('/l', 'x'))).rejects.toThrow('Cannot use the Redis');
    await redis.restart();
    expect((await look(store)).leases.size).toBe(0);
    expect(await contentAfterForgetting(store, cursor)).toEqual([['/a', '1']]);
  });

  test.each(['FLUSHALL', 'FLUSHDB'])(
    'is a new instance after %s, also to a read that was waiting',
    async (flush) => {
      const redis = await redisForTest();
      const store = await openForTest(redis.url);
      const cursor = await commit(store, ['/a', '1']);
      const [update] = await Promise.all([look(store, cursor, 600_000), redis.command(flush)]);
      expect(update).toMatchObject({ cursor: { revision: 0 }, snapshot: true });
      expect(await contentAfterForgetting(store, cursor)).toEqual([]);
    },
  );

  test('gives up on a frozen Redis, and goes on as the same instance when it thaws', async () => {
    const redis = await redisForTest();
    const store = await openForTest(redis.url);
    const cursor = await commit(store, ['/a', '1']);
    const waiting = expect(look(store, cursor, 600_000)).rejects.toThrow('does not answer');
    await redis.freeze();
    await expect(store.releaseLease('/l', 'x')).rejects.toThrow('does not answer');
    await waiting;
    await redis.thaw();
    expect(await look(store, cursor)).toMatchObject({ cursor, snapshot: false });
  });

  test('replaces a connection that has gone silent', async () => {
    const proxy = await silenceableProxy((await redisForTest()).port);
    const store = await openForTest(proxy.url);
    const cursor = await commit(store, ['/a', '1']);
    proxy.silence();
    await expect(store.transact(cursor, [['/a', 'lost']])).rejects.toThrow('does not answer');
    expect(await store.transact(cursor, [['/a', '2']])).toBe(true);
  });

  test('refuses a Redis that may evict its keys, and never serves what eviction has left', async () => {
    const redis = await redisForTest({ config: ['maxmemory 1gb'] });
    const store = await openForTest(redis.url);
    const cursor = await commit(store, ['/a', '1'], ['/b', '2']);
    const setPolicy = (policy: string) => redis.command('CONFIG', 'SET', 'maxmemory-policy', policy);

    await setPolicy('allkeys-lru');
    expect(await refusal(redis.url)).toContain('Set it to noeviction');
    await expect(look(store)).rejects.toThrow('maxmemory-policy');
    await setPolicy('noeviction');
    expect(await contentAfterForgetting(store, cursor)).toHaveLength(2);

    const intact = (await look(store)).cursor;
    await redis.command('DEL', 'highwater:/a');
    expect((await look(store)).changes).toEqual([]);
    expect(await contentAfterForgetting(store, intact)).toEqual([]);
  });

  test('refuses a Redis that would evict its leases before keys that nobody uses', async () => {
    const redis = await redisForTest({ config: ['maxmemory 1gb'] });
    for (const policy of ['volatile-ttl', 'volatile-random']) {
      await redis.command('CONFIG', 'SET', 'maxmemory-policy', policy);
      expect(await refusal(redis.url)).toContain('evict leases that are in use');
    }
    await redis.command('CONFIG', 'SET', 'maxmemory', '0');
    expect((await look(await openForTest(redis.url))).changes).toEqual([]);
  });

  test('applies none of a transaction when Redis is out of memory', async () => {
    const redis = await redisForTest();
    const store = await openForTest(redis.url);
    const cursor = await commit(store, ['/a', '1']);
    await redis.command('CONFIG', 'SET', 'maxmemory', '1');
    await expect(
      store.transact(cursor, [
        ['/a', null],
        ['/b', '2'],
      ]),
    ).rejects.toThrow('out of memory');
    expect(await look(store)).toMatchObject({ cursor, changes: [['/a', '1']] });
  });
});

describeWithLocalRedis('the Redis store with replicas, Sentinel and TLS', () => {
  const FAST_SYNC = 'repl-diskless-sync-delay 0';
  const synced = (replica: TestRedis) =>
    eventually(async () =>
      expect(await replica.command('INFO', 'replication')).toContain('master_link_status:up'),
    );

  async function masterAndReplica(password?: string) {
    const config = [FAST_SYNC, ...(password ? [`masterauth ${password}`] : [])];
    const master = await redisForTest({ password, config });
    const replica = await redisForTest({
      password,
      config: [...config, `replicaof 127.0.0.1 ${master.port}`],
    });
    await synced(replica);
    return { master, replica };
  }

  test('never reads a replica, and is a new instance when a former master is promoted again', async () => {
    const { master, replica } = await masterAndReplica();
    const store = await openForTest(master.url);
    await commit(store, ['/a', 'replicated']);
    await eventually(async () => expect(await replica.command('GET', 'highwater:/a')).toBe('replicated'));
    await replica.command('REPLICAOF', 'NO', 'ONE');
    const cursor = await commit(store, ['/a', 'forgotten']);

    await master.command('REPLICAOF', '127.0.0.1', replica.port);
    await synced(master);
    await expect(look(store)).rejects.toThrow('it is a replica');
    await master.command('REPLICAOF', 'NO', 'ONE');
    expect(await contentAfterForgetting(store, cursor)).toEqual([['/a', 'replicated']]);
  });

  test('follows a Sentinel failover, past a Sentinel that is down', async () => {
    const { master, replica } = await masterAndReplica('data-secret');
    const sentinel = await redisForTest({
      sentinel: true,
      password: 'watch-secret',
      config: [`sentinel monitor main 127.0.0.1 ${master.port} 1`, 'sentinel auth-pass main data-secret'],
    });
    const url = `redis+sentinel://:data-secret@127.0.0.1:${await freePort()},127.0.0.1:${sentinel.port}/main`;
    expect(await refusal(url)).toContain('sentinelPassword');
    expect(await refusal(sentinel.url)).toContain('redis+sentinel://');

    const store = await openForTest(`${url}?sentinelPassword=watch-secret`);
    expect(store.description).not.toContain('secret');
    const cursor = await commit(store, ['/a', '1']);
    await eventually(async () => expect(await replica.command('GET', 'highwater:/a')).toBe('1'));
    await eventually(() => sentinel.command('SENTINEL', 'FAILOVER', 'main'));
    expect(await contentAfterForgetting(store, cursor)).toEqual([['/a', '1']]);

    await master.kill();
    await commit(store, ['/a', '2']);
    expect(await replica.command('GET', 'highwater:/a')).toBe('2');
  });

  test('speaks TLS, and only to a certificate that it trusts', async () => {
    const dir = temporaryDirectory();
    const [key, cert] = [join(dir, 'key.pem'), join(dir, 'cert.pem')];
    const request = 'req -x509 -newkey rsa:2048 -nodes -subj /CN=redis -addext subjectAltName=IP:127.0.0.1';
    await succeed('openssl', [...request.split(' '), '-keyout', key, '-out', cert]);
    const port = await freePort();
    await redisForTest({
      config: [`tls-port ${port}`, `tls-cert-file "${cert}"`, `tls-key-file "${key}"`, 'tls-auth-clients no'],
    });
    const url = `rediss://127.0.0.1:${port}`;
    await expect(openStore(url)).rejects.toThrow('certificate is not trusted');

    const env = { ...process.env, NODE_EXTRA_CA_CERTS: cert };
    const counter = join(import.meta.dirname, '../support/store-counter.ts');
    const { ended } = launch(process.execPath, ['--import', 'tsx', counter, url, 2], { env });
    expect(await ended).toEqual({ code: 0, stdout: '1\n2\n', stderr: '' });
  });
});
