import {
  BindKey,
  type CallContext,
  CommitCursor,
  DeleteGroup,
  DescribeGroup,
  FinishBinding,
  HeartbeatMember,
  ListGroups,
  RecogniseKey,
  RemoveMember,
  ResetOffsets,
  type Route,
  SyncMember,
  type Transport,
  WatchMember,
} from '@highwater/rpc';
import { digestsOf } from './keys/idempotency-keys.ts';
import { finishPin, pinKey } from './keys/pins.ts';
import type { Term } from './term.ts';

type Serve = <Request extends object, Reply extends object>(
  route: Route<Request, Reply>,
  handle: (term: Term, request: Request, call: CallContext) => Reply | Promise<Reply>,
) => void;

export function serveOn(transport: Transport, activeTerm: () => Term): Serve {
  return (route, handle) =>
    transport.handle(route, (request, call) => {
      const term = activeTerm();
      return term.serve(() => handle(term, request, call));
    });
}

/** `activeTerm` throws on a standby. */
export function handleRoutes(transport: Transport, activeTerm: () => Term): void {
  const serve = serveOn(transport, activeTerm);

  transport.handle(SyncMember, (request) => {
    const term = activeTerm();
    return term.servePoll(request, () => {
      const reply = term.groups.sync(request);
      // Unlike a Kafka consumer, a member that joins does not wait for staged offsets.
      if (request.cursor === undefined && reply.outcome === 'synced')
        term.kafkaTransactions.doomStagedFor(request.group);
      return reply;
    });
  });
  serve(CommitCursor, ({ groups }, { group, member, cursor, offsets }) => ({
    refused: groups.httpGroupOf(group, member).commit(member, cursor, offsets),
  }));
  serve(HeartbeatMember, ({ groups }, { group, member, cursor }) => ({
    rebalancing: groups.httpGroupOf(group, member).heartbeat(member, cursor),
  }));
  serve(RemoveMember, ({ groups }, { group, member, cursor }) => {
    groups.httpGroup(group)?.remove(member, cursor);
    return {};
  });
  serve(ListGroups, ({ groups }) => ({ groups: groups.list() }));
  serve(DescribeGroup, ({ groups }, { group }) => groups.describe(group));
  transport.handle(DeleteGroup, async ({ group }) => {
    const term = activeTerm();
    const step = (): boolean => {
      const isDone = term.groups.delete(group);
      term.kafkaTransactions.doomStagedFor(group);
      return isDone;
    };
    for (let isDone = false; !isDone; ) isDone = await term.serve(step);
    return {};
  });
  serve(ResetOffsets, ({ groups, kafkaTransactions }, { group, offsets, dryRun }) => {
    groups.reset(group, offsets, dryRun);
    const keys = offsets.map(([key]) => key);
    if (!dryRun) kafkaTransactions.doomStagedFor(group, keys);
    return {};
  });
  transport.handle(BindKey, (request) => {
    const term = activeTerm();
    return term.keys.withKeys(digestsOf(request.use), (find) =>
      term.serve(() => pinKey(term.keys, request, find)),
    );
  });
  transport.handle(RecogniseKey, ({ use }) => {
    const term = activeTerm();
    return term.keys.withKeys(digestsOf(use), (find) =>
      term.serve(() => ({ isRepeat: 'record' in (term.keys.recognise(use, find) ?? {}) })),
    );
  });
  transport.handle(FinishBinding, async (request) => {
    const term = activeTerm();
    await term.keys.withKeys([request.digest], (find) =>
      term.serveLazily(() => finishPin(term.ledger, request, find)),
    );
    return {};
  });

  // Its answer only prompts a sync, so it needs no append.
  transport.handle(WatchMember, async (request, call) => ({
    mustSync:
      (await activeTerm().groups.httpGroup(request.group)?.watch(request, request.waitMs, call.signal)) ??
      true,
  }));
}
