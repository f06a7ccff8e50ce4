import { HighwaterError } from '@highwater/protocol';
import {
  AwaitKafkaJoin,
  CommitOffsets,
  checkName,
  DeleteOffsets,
  DescribeKafkaView,
  DescribeShareMembers,
  FetchOffsets,
  type GroupRef,
  HeartbeatKafkaMember,
  HeartbeatShareMember,
  JoinKafkaGroup,
  LeaveKafkaGroup,
  ListKafkaViews,
  SyncKafkaGroup,
} from '@highwater/rpc';
import { rateLimitedWarning } from '@highwater/runtime';
import type { Environment } from '@highwater/service';
import { ClassicGroup } from '../groups/classic/classic-group.ts';
import { joinGroup, leaveGroup } from '../groups/classic/membership.ts';
import { describeForKafka, listForKafka } from '../groups/describe.ts';
import { UNKNOWN_MEMBER } from '../groups/group.ts';
import type { AddRoute, Router } from './router.ts';

const LOG_INTERVAL_MS = 1000;

/** Adds the routes behind Kafka's group and offset APIs. */
export function addKafkaGroupRoutes({ serve, handle }: Router, { clock, logger }: Environment): void {
  const warn = rateLimitedWarning(logger, clock, 'refused a Kafka client', LOG_INTERVAL_MS);
  // Kafka's replies have room only for an error's code, so its cause goes to the log.
  const serveLogged: AddRoute<GroupRef> = (route, handler) =>
    handle(route, (active, request, call) =>
      active
        .serve(() => handler(active, request, call))
        .catch((error: unknown) => {
          if (error instanceof HighwaterError && !error.retriable)
            warn({ group: request.group, code: error.code, cause: error.message });
          throw error;
        }),
    );

  serveLogged(JoinKafkaGroup, ({ groups }, request) => joinGroup(groups, request));
  serveLogged(AwaitKafkaJoin, ({ groups }, join, call) => {
    const group = groups.getOfType(ClassicGroup, join.group);
    return group?.park(join.memberId, () => group.answerJoin(join), call.signal) ?? UNKNOWN_MEMBER;
  });
  serveLogged(SyncKafkaGroup, ({ groups }, request, call) => {
    checkName('group', request.group);
    const group = groups.getOfType(ClassicGroup, request.group);
    return group?.park(request.memberId, () => group.sync(request), call.signal) ?? UNKNOWN_MEMBER;
  });
  handle(HeartbeatKafkaMember, async (active, member) => {
    checkName('group', member.group);
    const error =
      active.groups.getOfType(ClassicGroup, member.group)?.heartbeat(member) ?? UNKNOWN_MEMBER.error;
    if (error !== 'NONE') return active.serve(() => ({ error }));
    await active.confirmRecentlyActive();
    return { error };
  });
  serveLogged(LeaveKafkaGroup, ({ groups }, { group, members }) => leaveGroup(groups, group, members));

  serveLogged(CommitOffsets, ({ kafkaOffsets }, request) => kafkaOffsets.commit(request));
  serveLogged(FetchOffsets, ({ kafkaOffsets }, { group, topics }) => kafkaOffsets.fetch(group, topics));
  serveLogged(DeleteOffsets, ({ kafkaOffsets }, { group, topics }) => kafkaOffsets.delete(group, topics));

  serveLogged(DescribeKafkaView, ({ groups }, { group }) => describeForKafka(groups, group));
  serve(ListKafkaViews, ({ groups }) => ({
    groups: Array.from(groups.context.state.groups.values(), (stored) => listForKafka(groups, stored)),
    shareGroups: groups.shareGroups.namesWithMembers,
  }));

  // A share group's members are not stored, so a heartbeat has no append to wait for.
  handle(HeartbeatShareMember, async (active, request) => {
    await active.confirmRecentlyActive();
    return active.groups.shareGroups.heartbeat(request);
  });
  serve(DescribeShareMembers, ({ groups }, { group }) => groups.shareGroups.describe(group));
}
