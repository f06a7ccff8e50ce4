import {
  CommitCursor,
  DeleteGroup,
  DescribeGroup,
  HeartbeatMember,
  ListGroups,
  RemoveMember,
  ResetOffsets,
  SyncMember,
  WatchMember,
} from '@highwater/rpc';
import { describeForHttp, listForHttp } from '../groups/describe.ts';
import { HttpGroup } from '../groups/http/http-group.ts';
import { groupOfMember } from '../groups/http/sync-member.ts';
import type { Router } from './router.ts';

/** Adds the routes of HTTP members, and those that administer a group of any type. */
export function addHttpGroupRoutes({ serve, handle }: Router): void {
  handle(SyncMember, (active, request) => active.servePoll(request));
  // The answer only prompts a sync, so it needs no append.
  handle(WatchMember, async ({ groups }, poll, call) => ({
    mustSync: (await groups.getOfType(HttpGroup, poll.group)?.watch(poll, poll.waitMs, call.signal)) ?? true,
  }));
  serve(CommitCursor, ({ groups }, request) => ({ refused: groupOfMember(groups, request).commit(request) }));
  serve(HeartbeatMember, ({ groups }, request) => ({
    rebalancing: groupOfMember(groups, request).heartbeat(request),
  }));
  serve(RemoveMember, ({ groups }, { group, member, cursor }) => {
    groups.getOfType(HttpGroup, group)?.remove(member, cursor);
    return {};
  });

  serve(ListGroups, ({ groups }) => ({
    groups: [...groups.context.state.groups.keys()].sort().map((name) => listForHttp(groups, name)),
  }));
  serve(DescribeGroup, ({ groups }, { group }) => describeForHttp(groups, group));
  handle(DeleteGroup, async (active, { group }) => {
    // A group with many offsets takes several appends.
    for (let isDone = false; !isDone; ) isDone = await active.serve(() => active.groups.delete(group));
    return {};
  });
  serve(ResetOffsets, ({ groups }, { group, offsets, dryRun }) => {
    groups.reset(group, offsets, dryRun);
    return {};
  });
}
