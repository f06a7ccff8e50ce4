import { HighwaterError } from '@highwater/protocol';
import {
  AwaitKafkaJoin,
  type CallContext,
  CommitOffsets,
  checkName,
  DeleteOffsets,
  DescribeKafkaView,
  FetchOffsets,
  type GroupRef,
  HeartbeatKafkaMember,
  JoinKafkaGroup,
  LeaveKafkaGroup,
  ListKafkaViews,
  type Route,
  SyncKafkaGroup,
} from '@highwater/rpc';
import type { Environment } from '@highwater/service';
import type { Term } from '../term.ts';
import { UNKNOWN_MEMBER } from './kafka-groups.ts';
import { commitOffsets, deleteOffsets, fetchOffsets, keysOf } from './offsets.ts';
import { describeForKafka, listForKafka } from './views.ts';

const REFUSAL_LOG_INTERVAL_MS = 1000;

/** `activeTerm` throws on a standby. */
export function handleKafkaRoutes({ transport, clock, logger }: Environment, activeTerm: () => Term): void {
  let nextLogMs = 0;

  function serve<Request extends GroupRef, Reply extends object>(
    route: Route<Request, Reply>,
    handle: (term: Term, request: Request, call: CallContext) => Reply | Promise<Reply>,
  ): void {
    transport.handle(route, async (request, call) => {
      const term = activeTerm();
      try {
        return await term.serve(() => handle(term, request, call));
      } catch (error) {
        // Kafka's replies have room for a code only, so the cause goes here.
        if (error instanceof HighwaterError && !error.retriable && clock.monotonicMs() >= nextLogMs) {
          nextLogMs = clock.monotonicMs() + REFUSAL_LOG_INTERVAL_MS;
          logger.warn(
            { group: request.group, code: error.code, cause: error.message },
            'refused a Kafka client',
          );
        }
        throw error;
      }
    });
  }

  serve(JoinKafkaGroup, ({ groups }, request) => groups.kafka.join(request));
  serve(AwaitKafkaJoin, ({ groups }, join, call) => {
    const group = groups.kafka.occupied(join.group);
    return group?.park(join.memberId, () => group.answerJoin(join), call.signal) ?? UNKNOWN_MEMBER;
  });
  serve(SyncKafkaGroup, ({ groups }, request, call) => {
    checkName('group', request.group);
    const group = groups.kafka.occupied(request.group);
    return group?.park(request.memberId, () => group.sync(request), call.signal) ?? UNKNOWN_MEMBER;
  });
  serve(LeaveKafkaGroup, ({ groups }, { group, members }) => ({
    errors: groups.kafka.leave(group, members),
  }));
  serve(CommitOffsets, ({ ledger, groups }, request) => commitOffsets(ledger, groups.kafka, request));
  serve(FetchOffsets, ({ ledger, kafkaTransactions }, { group, topics }) => {
    const found = fetchOffsets(ledger, group, topics);
    return 'error' in found ? found : { ...found, unstable: kafkaTransactions.unstableIn(group) };
  });
  serve(DeleteOffsets, ({ ledger, kafkaTransactions }, { group, topics }) => {
    const answer = deleteOffsets(ledger, group, topics);
    const deleted = topics.filter((_, index) => 'errors' in answer && answer.errors[index] === 'NONE');
    kafkaTransactions.doomStagedFor(group, deleted.flatMap(keysOf));
    return answer;
  });
  serve(DescribeKafkaView, ({ ledger, groups }, { group }) =>
    describeForKafka(group, ledger.state.groups.get(group), groups.httpGroup(group)),
  );

  transport.handle(ListKafkaViews, () => {
    const term = activeTerm();
    const stored = term.ledger.state.groups;
    return term.serve(() => ({
      groups: Array.from(stored.values(), (group) => listForKafka(group, term.groups.httpGroup(group.name))),
    }));
  });

  transport.handle(HeartbeatKafkaMember, async (claim) => {
    checkName('group', claim.group);
    const term = activeTerm();
    const error = term.groups.kafka.occupied(claim.group)?.heartbeat(claim) ?? UNKNOWN_MEMBER.error;
    if (error !== 'NONE') return term.serve(() => ({ error }));
    await term.reassure();
    return { error };
  });
}
