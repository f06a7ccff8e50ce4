import {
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
  StageOffsets,
  type TransactionListing,
  type Transport,
  VerifyTransaction,
} from '@highwater/rpc';
import { digestsOf } from '../keys/idempotency-keys.ts';
import type { TransactionRecord } from '../log/records.ts';
import { serveOn } from '../routes.ts';
import type { Term } from '../term.ts';

/** `activeTerm` throws on a standby. */
export function handleTransactionRoutes(transport: Transport, activeTerm: () => Term): void {
  const serve = serveOn(transport, activeTerm);

  transport.handle(BeginTransaction, (request) => {
    const term = activeTerm();
    return term.keys.withKeys(digestsIn(request.parts), (find) =>
      term.serve(() => term.httpTransactions.begin(request, find)),
    );
  });
  transport.handle(FinishTransaction, (request) => {
    const term = activeTerm();
    return term.keys.withKeys(digestsIn(request.conditions), (find) =>
      term.serveThenWait(() => term.httpTransactions.finish(request, find)),
    );
  });

  serve(InitProducer, (term, request) => term.kafkaTransactions.init(request));
  serve(ExtendTransaction, (term, request) => term.kafkaTransactions.extend(request));
  serve(StageOffsets, (term, request) => term.kafkaTransactions.stage(request));
  transport.handle(EndTransaction, (request) => {
    const term = activeTerm();
    return term.serveThenWait(() => term.kafkaTransactions.end(request));
  });
  serve(VerifyTransaction, (term, request) => term.kafkaTransactions.verify(request));
  // A wrong answer only has the next request refused, so it needs no append.
  transport.handle(ObserveTransaction, ({ transactionalId }) =>
    activeTerm().kafkaTransactions.standingOf(transactionalId),
  );

  serve(FindAbandoned, ({ transactions }, { open }) => {
    const byProducer = new Map(
      Array.from(transactions.unfinished(), (record) => [record.producerId, new Set(record.partitions)]),
    );
    return { abandoned: open.flatMap(([key, id], index) => (byProducer.get(id)?.has(key) ? [] : [index])) };
  });
  serve(ListTransactionViews, ({ ledger }) => ({
    transactions: Array.from(ledger.state.transactions, ([id, record]) => listingOf(id, record)),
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
