import { type RequestInput, ShareAcknowledge, ShareFetch } from '@highwater/protocol/kafka';
import {
  ACCEPT,
  GAP,
  type Named,
  REJECT,
  RELEASE,
  RENEW,
  RENEWING,
  ShareRequests,
} from '../../../support/share-member.ts';
import type { Peer } from '../peer.ts';
import { type Script, UNKNOWN_TOPIC_ID } from '../script.ts';
import { configure, joined } from './share-groups.ts';

type FetchFields = Partial<RequestInput<typeof ShareFetch>>;

const BRIEFLY = { maxWaitMs: 100 };

const fetcher =
  (peer: Peer, version: number, member: ShareRequests) =>
  (label: string, named: Named, more: FetchFields = {}) =>
    peer.ask(label, ShareFetch, version, member.fetchRequest(named, more));

export const SHARE_FETCH: Script[] = [
  {
    api: ShareFetch,
    title: 'acquires, acknowledges and delivers again',
    async run(peer, version) {
      const { groupId, topicId, member } = await joined(peer);
      // Kafka hands out fewer records at once when they have used half of their attempts.
      await configure(peer, groupId, 'share.delivery.count.limit', '10');
      const fetch = fetcher(peer, version, member);
      await fetch('to the end of a batch', { 0: [] }, { maxRecords: 2 });
      await fetch('after accepting', { 0: [[0, 2, ACCEPT]] });
      await fetch('nothing left', {}, BRIEFLY);
      await fetch('only acknowledging', { 0: [[3, 5, RELEASE]] }, { maxRecords: 0 });
      await fetch('released', {});
      await fetch('closing', {}, { shareSessionEpoch: -1 });

      const next = fetcher(peer, version, new ShareRequests(groupId, 'second', topicId));
      await next('after a close', { 0: [] });
      (await peer.client).close();
      await peer.reconnect();
      const last = fetcher(peer, version, new ShareRequests(groupId, 'third', topicId));
      await last('after a disconnect', { 0: [] });
      await next('the dropped session', {});
      await last('releasing one', { 0: [[3, 5, ACCEPT, RELEASE, ACCEPT]] }, { maxRecords: 0 });
      await last('part of a batch, released', {});
    },
  },
  {
    api: ShareFetch,
    title: 'keeps a session',
    async run(peer, version) {
      const { topicId, member } = await joined(peer);
      const fetch = fetcher(peer, version, member);
      await fetch('no session', {}, { shareSessionEpoch: 1 });
      await fetch('closing no session', {}, { shareSessionEpoch: -1 });
      await fetch('no group', {}, { shareSessionEpoch: 0, groupId: null });
      await fetch('no member', {}, { shareSessionEpoch: 0, memberId: null });
      await fetch('opening with acknowledgements', { 0: [[0, 0, ACCEPT]] }, { shareSessionEpoch: 0 });
      // Kafka lists the partition only if it has loaded it within the wait.
      await fetch('opening an empty partition', { 1: [] }, { maxWaitMs: 2000 });
      await fetch('wrong epoch', {}, { shareSessionEpoch: 9 });
      await fetch('adding a partition', { 0: [] }, { maxRecords: 3 });
      const forgottenTopicsData = [{ topicId, partitions: [0] }];
      await fetch('forgetting it', {}, { ...BRIEFLY, forgottenTopicsData });
      await fetch('unknown partition', { 7: [] }, BRIEFLY);
      await fetch('unknown partition again', {}, BRIEFLY);
      const partitions = [{ partitionIndex: 0, acknowledgementBatches: [] }];
      await fetch(
        'unknown topic',
        {},
        { shareSessionEpoch: 0, topics: [{ topicId: UNKNOWN_TOPIC_ID, partitions }] },
      );
      await fetch(
        'unknown group',
        { 0: [] },
        { ...BRIEFLY, shareSessionEpoch: 0, groupId: `${peer.prefix}-none` },
      );
    },
  },
  {
    api: ShareFetch,
    title: 'limits records exactly, and renews locks',
    versions: (version) => version >= 2,
    async run(peer, version) {
      const { groupId, member } = await joined(peer);
      const fetch = fetcher(peer, version, member);
      await fetch('part of a batch', { 0: [] }, { maxRecords: 2, shareAcquireMode: 1 });
      await fetch('renewing', { 0: [[0, 1, RENEW]] }, RENEWING);
      await fetch('renewing with limits', { 0: [[0, 1, RENEW]] }, { isRenewAck: true, shareSessionEpoch: 2 });
      await fetch('renewing unannounced', { 0: [[0, 1, RENEW]] }, { maxRecords: 0 });
      await configure(peer, groupId, 'share.renew.acknowledge.enable', 'false');
      await fetch('renewing switched off', { 0: [[0, 1, RENEW]] }, RENEWING);
      await fetch('unknown mode', {}, { shareAcquireMode: 5 });
    },
  },
  {
    api: ShareAcknowledge,
    title: 'settles what the member holds, and refuses the rest',
    async run(peer, version) {
      const { groupId, topicId, member } = await joined(peer);
      const acknowledge = (label: string, named: Named, more = {}, by = member) =>
        peer.ask(label, ShareAcknowledge, version, by.acknowledgeRequest(named, more));
      await acknowledge('no session', {}, { shareSessionEpoch: 1 });
      await acknowledge('opening', {}, { shareSessionEpoch: 0 });
      await peer.call(ShareFetch, member.fetchRequest({ 0: [] }));
      const other = new ShareRequests(groupId, 'second', topicId);
      await peer.call(ShareFetch, other.fetchRequest({ 0: [] }, BRIEFLY));

      await acknowledge("another member's", { 0: [[0, 0, ACCEPT]] }, {}, other);
      await acknowledge('wrong epoch', {}, { shareSessionEpoch: 9 });
      await acknowledge('backwards', { 0: [[2, 1, ACCEPT]] });
      await acknowledge('out of order', {
        0: [
          [3, 4, ACCEPT],
          [1, 1, ACCEPT],
        ],
      });
      await acknowledge('no type', { 0: [[0, 0]] });
      await acknowledge('too few types', { 0: [[0, 2, ACCEPT, ACCEPT]] });
      await acknowledge('unknown type', { 0: [[0, 0, 9]] });
      await acknowledge('huge', { 0: [[0, 2 ** 50, ACCEPT]] });
      await acknowledge('past the acquired', { 0: [[50, 60, ACCEPT]] });
      await acknowledge('unknown partition', { 7: [[0, 0, ACCEPT]] });
      await acknowledge('each type', { 0: [[1, 3, ACCEPT, REJECT, GAP]] });
      await acknowledge('twice', { 0: [[1, 1, ACCEPT]] });
      await acknowledge('renewing', { 0: [[4, 4, RENEW]] }, { isRenewAck: true });
      await acknowledge('the first', { 0: [[0, 0, ACCEPT]] });
      await acknowledge('below the start', { 0: [[0, 0, ACCEPT]] });
      await acknowledge('closing', { 0: [[4, 4, ACCEPT]] }, { shareSessionEpoch: -1 });
      await acknowledge('after closing', {});
    },
  },
];
