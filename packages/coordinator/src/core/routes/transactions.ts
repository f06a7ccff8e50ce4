import {
  AddPendingOffsets,
  BeginTransaction,
  type Conditions,
  DescribeTransactionView,
  EndTransaction,
  ExtendTransaction,
  FindAbandoned,
  FinishTransaction,
  InitProducer,
  ListTransactionViews,
  ObserveTransaction,
  type TransactionListing,
  VerifyTransaction,
} from '@highwater/rpc';
import { digestsOf } from '../idempotency-keys/idempotency-keys.ts';
import type { TransactionRecord } from '../log/records.ts';
import type { Router } from './router.ts';

/** Adds the routes of HTTP transactions, of Kafka's transaction APIs, and of partition leaders. */
export function addTransactionRoutes({ serve, handle }: Router): void {
  handle(BeginTransaction, (active, request) =>
    active.keys.withKeys(digestsIn(request.parts), (find) =>
      active.serve(() => active.httpTransactions.begin(request, find)),
    ),
  );
  handle(FinishTransaction, (active, request) =>
    active.keys.withKeys(digestsIn(request.conditions), (find) =>
      active.serveThenWait(() => active.httpTransactions.finish(request, find)),
    ),
  );

  // An outdated answer only gets the next request refused, so it needs no append.
  handle(ObserveTransaction, (active, { transactionalId }) =>
    active.kafkaTransactions.observe(transactionalId),
  );
  serve(InitProducer, (active, request) => active.kafkaTransactions.init(request));
  serve(ExtendTransaction, (active, request) => active.kafkaTransactions.extend(request));
  serve(AddPendingOffsets, (active, request) => active.kafkaTransactions.addPendingOffsets(request));
  handle(EndTransaction, (active, request) =>
    active.serveThenWait(() => active.kafkaTransactions.end(request)),
  );

  serve(VerifyTransaction, (active, request) => active.kafkaTransactions.verify(request));
  serve(FindAbandoned, ({ transactions }, { open }) => {
    const byProducer = new Map(
      Array.from(transactions.unfinished(), (record) => [record.producerId, new Set(record.partitions)]),
    );
    return { abandoned: open.flatMap(([key, id], index) => (byProducer.get(id)?.has(key) ? [] : [index])) };
  });
  serve(ListTransactionViews, ({ transactions }) => ({
    transactions: Array.from(transactions.records, ([id, record]) => listingOf(id, record)),
  }));
  serve(DescribeTransactionView, ({ transactions }, { transactionalId: id }) => {
    if (id === '') return { error: 'INVALID_REQUEST' as const };
    const record = transactions.get(id);
    if (!record) return { error: 'TRANSACTIONAL_ID_NOT_FOUND' as const };
    return { ...listingOf(id, record), timeoutMs: record.timeoutMs, partitions: record.partitions };
  });
}

function digestsIn(parts: readonly Conditions[]): string[] {
  return parts.flatMap(({ key }) => (key ? digestsOf(key) : []));
}

function listingOf(transactionalId: string, record: TransactionRecord): TransactionListing {
  const { producerId, producerEpoch, state, startedMs } = record;
  return { transactionalId, producerId, producerEpoch, state, startedMs };
}
