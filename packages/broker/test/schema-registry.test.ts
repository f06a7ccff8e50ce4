import fc from 'fast-check';
import { expect, test } from 'vitest';
import { REGISTRY_LIMITS } from '../src/core/schemas/api.ts';
import { RegistryError } from '../src/core/schemas/registry-error.ts';
import { checkRoomFor, type Decision } from '../src/core/schemas/state/decision.ts';
import { deleteSubject, deleteVersion } from '../src/core/schemas/state/deletion.ts';
import { decodeEntry, encodeEntry } from '../src/core/schemas/state/entries.ts';
import { visibleVersions } from '../src/core/schemas/state/queries.ts';
import { register } from '../src/core/schemas/state/registration.ts';
import { RegistryState } from '../src/core/schemas/state/registry-state.ts';
import { alterConfig, deleteConfig, setMode } from '../src/core/schemas/state/settings.ts';

function parsed(text: string, references = [], fingerprint = JSON.stringify([text, references])) {
  return {
    type: 'JSON',
    text,
    references,
    fingerprint,
    normalizedFingerprint: fingerprint,
    isNormalized: false,
  } as const;
}

const subject = fc.constantFrom('a', 'b/c.proto', '__proto__');
const scope = fc.option(subject);
const small = fc.integer({ min: 1, max: 5 });
const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const deletion = fc.record({ subject, isPermanent: fc.boolean(), decodesRecords: fc.constant(false) });
const registration = fc
  .tuple(subject, small, maybe(subject), maybe(fc.record({ id: small, version: maybe(small) })))
  .map(([subject, text, other, imported]) => (state) => {
    const references = visibleVersions(state, other, 'live')
      .slice(-1)
      .map(({ version, id }) => ({ name: `ref-${id}`, subject: other, version, id }));
    return register(state, { subject, schema: parsed(`${text}`, references), ...imported });
  });
const change = fc.oneof(
  { weight: 6, arbitrary: registration },
  { weight: 3, arbitrary: deletion.map((one) => (state) => deleteSubject(state, one)) },
  { weight: 3, arbitrary: fc.tuple(deletion, small).map((args) => (state) => deleteVersion(state, ...args)) },
  fc
    .tuple(scope, fc.constantFrom('IMPORT', 'READWRITE'))
    .map((args) => (state) => setMode(state, ...args, true)),
  scope.map((one) => (state) => alterConfig(state, one, { compatibility: 'FULL' })),
  scope.map((one) => (state) => deleteConfig(state, one)),
);

function contentsOf(state: RegistryState) {
  return { ...state, sources: new Map([...state.schemas.keys()].map((id) => [id, state.sourceOf(id)])) };
}

test('an id keeps one meaning through any changes, and a compacted log replays to the same state', () => {
  const property = fc.property(fc.array(change, { minLength: 40, maxLength: 80 }), (changes) => {
    const state = new RegistryState();
    const compacted = new Map();
    const meanings = new Map<number, string>();
    for (const decide of changes) {
      let decision: Decision<unknown>;
      try {
        decision = decide(state);
      } catch (error) {
        if (error instanceof RegistryError) continue;
        throw error;
      }
      const records = decision.entries.map((entry) => encodeEntry(entry, 0));
      const expectedBytes = state.sizeBytes + state.growthOf(decision.entries);
      state.apply(records.map(decodeEntry));
      expect(state.sizeBytes).toBe(expectedBytes);
      for (const record of records) {
        compacted.delete(String(record.key));
        if (record.value) compacted.set(String(record.key), record);
      }

      const usedIds = new Set([...state.subjects.values()].flat().map(({ id }) => id));
      expect([...state.schemas.keys()].sort()).toEqual([...usedIds].sort());
      for (const [id, { references }] of state.schemas) {
        const meaning = JSON.stringify(state.sourceOf(id));
        expect(meaning).toBe(meanings.get(id) ?? meaning);
        meanings.set(id, meaning);
        for (const { subject, version, id } of references)
          expect(state.versionsOf(subject).find((one) => one.version === version)?.id).toBe(id);
      }
    }
    const replayed = new RegistryState();
    replayed.apply([...compacted.values()].map(decodeEntry));
    expect(contentsOf(replayed)).toEqual(contentsOf(state));
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

function commit<Result>(state: RegistryState, { entries, result }: Decision<Result>) {
  checkRoomFor(state, entries);
  state.apply(entries);
  return result;
}

test('a full registry refuses schemas until a permanent deletion makes room', () => {
  const state = new RegistryState();
  const text = 'x'.repeat(REGISTRY_LIMITS.maxBytes / 4);
  const add = (subject) => commit(state, register(state, { subject, schema: parsed(text, [], subject) }));
  for (const subject of ['a', 'b', 'c']) add(subject);
  expect(() => add('d')).toThrow(/The registry is full/);
  for (const isPermanent of [false, true])
    commit(state, deleteSubject(state, { subject: 'a', isPermanent, decodesRecords: false }));
  expect(add('d').id).toBe(4);
});

test('after an import of the highest id, new schemas get ids that were never used', () => {
  const state = new RegistryState();
  const add = (subject, id = undefined) =>
    commit(state, register(state, { subject, schema: parsed(subject), id })).id;
  add('a');
  commit(state, setMode(state, 'imported', 'IMPORT', false));
  add('imported', REGISTRY_LIMITS.maxNumber);
  expect([add('b'), add('c')]).toEqual([2, 3]);
});

test('a record of a later format is refused, and not skipped', () => {
  const record = { key: Buffer.from('{"kind":"schema","id":1}'), value: Buffer.from('{"format":2}') };
  expect(() => decodeEntry(record)).toThrow(/cannot read/);
});
