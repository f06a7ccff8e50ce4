import {
  AlterPartitionReassignments,
  AlterUserScramCredentials,
  CreateAcls,
  DeleteAcls,
  DescribeAcls,
  DescribeClientQuotas,
  DescribeUserScramCredentials,
  SaslAuthenticate,
  SaslHandshake,
} from '@highwater/protocol/kafka';
import type { Peer } from '../peer.ts';
import type { Script } from '../script.ts';

const [ANY, MATCH, LITERAL, PREFIXED] = [1, 2, 3, 4];
const ALL = {
  resourceType: ANY,
  resourceName: null,
  patternType: ANY,
  principal: null,
  host: null,
  operation: ANY,
  permissionType: ANY,
};

const aclOf = ({ prefix }: Peer, more = {}) => ({
  resourceType: 2,
  resourceName: `${prefix}-orders`,
  patternType: LITERAL,
  principal: `User:${prefix}`,
  host: '*',
  operation: 3,
  permissionType: 3,
  ...more,
});

const single = (api, title: string, body: (peer: Peer) => object): Script => ({
  api,
  title,
  run: (peer, version) => peer.ask('only', api, version, body(peer)),
});

/** For brokers with no login. */
export const OPEN_ACCESS: Script[] = [
  single(SaslHandshake, 'is out of place', () => ({ mechanism: 'PLAIN' })),
  single(SaslAuthenticate, 'is out of place', () => ({ authBytes: Buffer.from('\0a\0b') })),
  single(CreateAcls, 'is refused', (peer) => ({ creations: [aclOf(peer)] })),
  single(DescribeAcls, 'is refused', () => ALL),
  single(DeleteAcls, 'is refused', () => ({ filters: [ALL] })),
  single(DescribeClientQuotas, 'lists none', () => ({ components: [], strict: false })),
  {
    api: AlterPartitionReassignments,
    title: 'refuses what cannot be moved',
    async run(peer, version) {
      const { name } = await peer.topic('log');
      const asked = {
        same: [0, [1]],
        'unknown broker': [0, [9]],
        twice: [0, [1, 1]],
        cancel: [0, null],
        missing: [9, [1]],
      };
      for (const [label, [partitionIndex, replicas]] of Object.entries(asked))
        await peer.ask(label, AlterPartitionReassignments, version, {
          topics: [{ name, partitions: [{ partitionIndex, replicas }] }],
        });
    },
  },
  {
    api: AlterUserScramCredentials,
    title: 'sets and deletes credentials',
    async run(peer) {
      const name = peer.prefix;
      const set = {
        name,
        mechanism: 1,
        iterations: 4096,
        salt: Buffer.from('salt'),
        saltedPassword: Buffer.alloc(32, 1),
      };
      const alter = (label, upsertions, deletions = []) =>
        peer.ask(label, AlterUserScramCredentials, 0, { upsertions, deletions });
      const describe = (label, ...names) =>
        peer.ask(label, DescribeUserScramCredentials, 0, { users: names.map((name) => ({ name })) });
      await describe('unknown', name);
      await alter('few iterations', [{ ...set, iterations: 4095 }]);
      await alter('many iterations', [{ ...set, iterations: 16_385 }]);
      await alter('no name', [{ ...set, name: '' }]);
      await alter('missing', [], [set]);
      await alter('set', [set]);
      await peer.until(DescribeUserScramCredentials, { users: [{ name }] }, { results: [{ errorCode: 0 }] });
      await describe('known', name);
      await describe('twice', name, name);
      await alter('delete', [], [set]);
    },
  },
];

/** For a super user of brokers that enforce ACLs. */
export async function manageAcls(peer: Peer, version: number) {
  const own = { ...ALL, principal: `User:${peer.prefix}` };
  const literal = aclOf(peer);
  const prefixed = aclOf(peer, {
    resourceName: peer.prefix,
    patternType: PREFIXED,
    host: '10.0.0.1',
    permissionType: 2,
  });
  const create = (label, ...creations) => peer.ask(label, CreateAcls, version, { creations });
  await create('two', literal, prefixed);
  await create('again', literal);
  await create('no name', aclOf(peer, { resourceName: '' }));
  await create('another cluster', aclOf(peer, { resourceType: 4 }));
  await peer.until(DescribeAcls, own, { resources: [{}, {}] });
  const { resourceName } = literal;
  const filters = {
    own: {},
    exact: { resourceName },
    covering: { resourceName, patternType: MATCH },
    writes: { operation: 4 },
  };
  for (const [label, filter] of Object.entries(filters))
    await peer.ask(label, DescribeAcls, version, { ...own, ...filter });
  await peer.ask('each', DeleteAcls, version, {
    filters: [{ ...own, operation: 4 }, literal, { ...own, permissionType: 2 }],
  });
}
