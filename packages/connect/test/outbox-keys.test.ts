import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KeyHistory } from '../src/postgres/outbox/key-history.ts';
import { withMoves } from '../src/postgres/outbox/moves.ts';

const table = { oid: 1, kind: 'p', keyColumns: ['id', 'day'], columns: [{ name: 'id', isSequenced: true }] };
const relation = { relationOid: table.oid };
const setup = { config: { topic: 't' }, context: {} };
const keyOf = ({ id, day }) => `[${id},${day}]`;

const step = fc.record({
  what: fc.constantFrom('insert', 'delete', 'new id', 'move', 'move all'),
  id: fc.nat(5).map(String),
  pick: fc.nat(),
});

test('whatever happens to their keys, listed rows are found once, and only new rows are inserts', async () => {
  const property = fc.asyncProperty(fc.array(step, { maxLength: 30 }), fc.nat(30), async (steps, listAt) => {
    const rows = ['0', '1', '2'].map((id) => ({ tuple: { id, day: '0' }, isOlder: true }));
    const history = new KeyHistory(`0/${listAt}`);
    let listed: { key: string; row: (typeof rows)[number] }[] | undefined;
    const list = () =>
      rows.map((row) => ({ key: keyOf(row.tuple), row })).filter(({ key }) => !history.isNewer(key));

    for (const [at, { what, id, pick }] of steps.entries()) {
      if (at === listAt) listed = list();
      const row = rows[pick % rows.length];
      const isFree = rows.every(({ tuple }) => tuple.id !== id);
      const events = [];
      if (what === 'insert' && isFree) {
        rows.push({ tuple: { id, day: '0' }, isOlder: false });
        events.push({ tag: 'insert', relation, new: { id, day: '0' } });
      } else if (what === 'delete' && row) {
        rows.splice(rows.indexOf(row), 1);
        events.push({ tag: 'delete', relation, key: row.tuple });
      } else if (what === 'new id' && row && isFree) {
        events.push({ tag: 'update', relation, key: row.tuple, new: { ...row.tuple, id } });
        row.tuple = { ...row.tuple, id };
      } else if (what.startsWith('move') && row) {
        const moved = what === 'move' ? [row] : rows;
        events.push(...moved.map(({ tuple }) => ({ tag: 'delete', relation, key: tuple })));
        for (const each of moved) each.tuple = { ...each.tuple, day: String(pick % 2) };
        events.push(...moved.map(({ tuple }) => ({ tag: 'insert', relation, new: tuple })));
      }
      for await (const changes of withMoves([events], table, setup)) {
        expect(changes.some(({ tag }) => tag === 'insert')).toBe(what === 'insert' && isFree);
        for (const change of changes) history.note(table, change, `0/${at}`);
      }
    }

    const presentKeyOf = history.presentKeys();
    const found = (listed ?? list()).flatMap(({ key, row }) => {
      const present = rows.find(({ tuple }) => keyOf(tuple) === presentKeyOf(key));
      expect(present).toBe(rows.includes(row) ? row : undefined);
      return present ?? [];
    });
    expect(found).toEqual(rows.filter(({ isOlder }) => isOlder));
    expect(history.hasOlderRowGone).toBe(found.length < 3);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
