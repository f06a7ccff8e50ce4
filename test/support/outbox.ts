import { postgresSource, runSource } from '@highwater/connect';
import { expect } from 'vitest';
import { eventually } from './commands.ts';
import { inProcess, valuesOf } from './connect.ts';
import type { postgresFixture } from './postgres-source.ts';

/** Helpers for outboxes whose rows go to the topic `outbox.event.TABLE`. */
export function outboxFixture(fixture: ReturnType<typeof postgresFixture>) {
  const eventsOf = (table: string) => fixture.records(table, `outbox.event.${table}`);
  return {
    eventsOf,
    insert: (table: string, ...payloads: unknown[]) =>
      `INSERT INTO ${table} (payload) VALUES ${payloads.map((payload) => `('${payload}')`).join()};`,
    following: (table: string, outbox = {}, options = {}, worker = {}) =>
      fixture.following(table, { outbox, ...options }, worker),
    failure: (table: string, outbox = {}, options = {}, worker = {}) =>
      fixture.capture(table, { outbox, ...options }, worker).ended.catch((error) => error.message),
    holds: (table: string, ...values: unknown[]) =>
      eventually(async () => expect(valuesOf(await eventsOf(table))).toEqual(values.map(String))),

    /** Runs a worker that ends once it has stored the first batch for which `isLast` holds. By default, that has events. */
    async interrupt(
      table: string,
      outbox = {},
      isLast = ({ records }) => records.some(({ topic }) => topic.startsWith('outbox.')),
    ) {
      const source = postgresSource({ url: fixture.db.url, tables: [table], outbox });
      async function* read(context) {
        for await (const batch of source.read(context)) {
          yield batch;
          if (isLast(batch)) return;
        }
      }
      await inProcess(runSource, { read }, { name: table, bootstrap: fixture.shared.cluster.bootstrap })
        .ended;
    },
  };
}
