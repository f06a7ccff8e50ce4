import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openStore } from '../src/store/open-store.ts';
import { hideCredentials, parseStoreUrl } from '../src/store/store-url.ts';

test.each([
  ['redis://cache', { server: { host: 'cache', port: 6379 }, tls: false, db: 0, password: undefined }],
  [
    'REDISS://app:p%40ss@[::1]:6380/3',
    { server: { host: '::1', port: 6380 }, tls: true, db: 3, username: 'app', password: 'p@ss' },
  ],
  ['redis://:a/b#c@d:e@cache/', { password: 'a/b#c@d:e', username: undefined, description: 'redis://cache' }],
  ['redis://secret@cache', { password: 'secret', username: undefined }],
  [
    'redis+sentinel://:one@a,b:5000/main/2?sentinelPassword=two',
    {
      sentinels: [
        { host: 'a', port: 26379 },
        { host: 'b', port: 5000 },
      ],
      masterName: 'main',
      db: 2,
      password: 'one',
      sentinelPassword: 'two',
      description: 'redis+sentinel://a,b:5000/main/2',
    },
  ],
  ['file:data/100% mine', { directory: 'data/100% mine' }],
  ['file:///var/my%20data', { directory: '/var/my data' }],
  ['file:///C:/data', { directory: 'C:/data' }],
])('reads %s', (url, location) => {
  expect(parseStoreUrl(url)).toMatchObject(location);
});

test.each([
  'localhost:6379',
  'redis://',
  'redis://cache:99999',
  'redis://a,b',
  'redis://cache/db',
  'redis://cache?db=1',
  'redis://:100%@cache',
  'redis+sentinel://a:26379',
  'file:',
  'file://data',
])('refuses %s', async (url) => {
  expect(parseStoreUrl(url)).toBeUndefined();
  await expect(openStore(url)).rejects.toThrow('Allowed: redis://host:port');
});

test('no part of a password shows, even in a broken URL', () => {
  const password = fc.string().map((text) => `SECRET${text}SECRET`);
  fc.assert(
    fc.property(
      password,
      fc.constantFrom(
        'redis://user:#@host',
        'reddis:/:#@host:x',
        'user:#@host',
        'redis://host?password=#',
        'redis+sentinel://:#@a/m?sentinelPassword=#',
      ),
      (text, form) => {
        expect(hideCredentials(form.replaceAll('#', () => text))).not.toContain('SECRET');
      },
    ),
    { seed: 1 },
  );
});
