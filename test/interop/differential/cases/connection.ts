import {
  type Api,
  ApiVersions,
  DescribeCluster,
  decodeResponse,
  encodeRequest,
  Fetch,
  Metadata,
  Produce,
} from '@highwater/protocol/kafka';
import { batch } from '../batches.ts';
import { CLOSED, type Peer, produceRequest } from '../peer.ts';
import { type Script, UNKNOWN_TOPIC_ID } from '../script.ts';
import { fetchRequest } from './fetch.ts';

const SOFTWARE = { clientSoftwareName: 'test', clientSoftwareVersion: '1.0' };

/** Sends a request as `edit` leaves it, which no codec would write, and notes the reply. */
async function askEdited(
  peer: Peer,
  label: string,
  api: Api,
  body: object,
  edit: (frame: Buffer) => unknown,
) {
  const header = { apiVersion: api === ApiVersions ? 3 : api.minVersion, correlationId: 1, clientId: null };
  const frame = Buffer.concat(encodeRequest(api, header, body));
  edit(frame);
  const client = await peer.reconnect();
  client.socket.write(frame);
  const reply = await client.nextFrame().catch(() => undefined);
  peer.note(`${api.name} ${label}`, reply ? decodeResponse(api, api.minVersion, reply).body : CLOSED);
}

const asVersion = (version: number) => (frame: Buffer) => frame.writeInt16BE(version, 6);

export const CONNECTION: Script[] = [
  {
    api: ApiVersions,
    title: 'lists what is served',
    async run(peer, version) {
      await peer.ask('list', ApiVersions, version, SOFTWARE);
      await peer.ask('bad software name', ApiVersions, version, { ...SOFTWARE, clientSoftwareName: 'a b!' });
    },
  },
  {
    api: ApiVersions,
    title: 'tells a newer client what to retry with, where other unknown requests end the connection',
    versions: (version) => version === 0,
    async run(peer) {
      await askEdited(peer, 'too new', ApiVersions, {}, asVersion(99));
      await peer.ask('on the same connection', Metadata, 0, { topics: [{ name: 'bad name' }] });
      await askEdited(peer, 'too new', Metadata, { topics: [] }, asVersion(99));
      await askEdited(peer, 'unknown key', Metadata, { topics: [] }, (frame) => frame.writeInt16BE(999, 4));
      await askEdited(peer, 'truncated', Metadata, { topics: [] }, (frame) =>
        frame.writeInt32BE(5, frame.length - 4),
      );
    },
  },
  {
    api: Produce,
    title: 'is advertised, yet refused',
    versions: (version) => version < Produce.minVersion,
    async run(peer, version) {
      await askEdited(peer, 'old', Produce, produceRequest('any', batch()), asVersion(version));
      peer.covered.add(`Produce v${version}`);
    },
  },
  {
    api: Fetch,
    title: 'holds back the replies to pipelined requests',
    versions: (version) => version === Fetch.maxVersion,
    async run(peer, version) {
      const topic = await peer.topic('parked');
      // The client rejects a reply that is out of order.
      await Promise.all([
        peer.ask('parked', Fetch, version, fetchRequest(topic, [{}], { minBytes: 1, maxWaitMs: 300 })),
        peer.ask('behind it', Metadata, 12, { topics: [] }),
        ...[1, 2, 3].map((n) => peer.ask(`number ${n}`, Produce, 9, produceRequest(topic.name, batch(n), 1))),
        peer.ask('last', Fetch, version, fetchRequest(topic, [{ partition: 1 }])),
      ]);
    },
  },
  {
    api: Metadata,
    title: 'describes, refuses and creates topics',
    async run(peer, version) {
      const { name, topicId } = await peer.topic('known');
      const ask = (label, topics, rest = {}) =>
        peer.ask(label, Metadata, version, { topics, allowAutoTopicCreation: false, ...rest });
      await ask('known twice', [{ name }, { name }]);
      await ask(
        'bad names',
        ['bad name', '.', '..', '', 'x'.repeat(250)].map((name) => ({ name })),
      );
      await ask('operations', [{ name }], {
        includeClusterAuthorizedOperations: true,
        includeTopicAuthorizedOperations: true,
      });
      if (version >= 4) await ask('missing', [{ name: `${name}-missing` }]);
      await ask('auto-created', [{ name: `${name}-new` }], { allowAutoTopicCreation: true });
      await peer.served(`${name}-new`, 1);
      for (const topics of version === 0 ? [[]] : [[], null]) {
        const listed = (await peer.call(Metadata, { topics }, version)).topics.map((topic) => topic.name);
        peer.note(
          `Metadata ${JSON.stringify(topics)}`,
          listed.filter((each) => each.startsWith(name)).sort(),
        );
      }
      if (version >= 10)
        await ask(
          'by id',
          [topicId, UNKNOWN_TOPIC_ID].map((topicId) => ({ topicId, name: null })),
        );
    },
  },
  {
    api: DescribeCluster,
    title: 'describes brokers, and not controllers',
    async run(peer, version) {
      for (const endpointType of [1, 2, 9]) {
        const request = { includeClusterAuthorizedOperations: false, endpointType };
        await peer.ask(`endpoint type ${endpointType}`, DescribeCluster, version, request);
      }
      await peer.ask('operations', DescribeCluster, version, { includeClusterAuthorizedOperations: true });
    },
  },
];
