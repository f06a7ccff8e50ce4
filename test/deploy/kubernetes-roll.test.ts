import { existsSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from 'vitest';
import { eventually, launch, temporaryDirectory } from '../support/commands.ts';
import { RESOURCES } from '../support/kubernetes.ts';

const SCRIPT = fileURLToPath(new URL('../../deploy/kubernetes/roll.sh', import.meta.url));

/** Each pod is a file of `revision ready sync`. An evicted pod comes back new and not ready. */
const KUBECTL = `#!/bin/sh
shift 2
case "$1 $2" in
  'get statefulset') echo look >>looks; echo "2,2,3,$(cat broker-? | grep -c True),new" ;;
  'get pods') for pod in broker-?; do read -r revision ready _ <$pod; echo "$pod,$revision,$ready,"; done ;;
  exec*) grep -q in-sync "$2" ;;
  'create --raw') pod=$(grep -o 'broker-[0-9]'); echo "new False behind" >$pod; echo $pod >>evicted ;;
  *) exit 2 ;;
esac`;

const WELL = 'old True in-sync';

function roll(...states: string[]) {
  const cwd = temporaryDirectory();
  const linesOf = (name: string) =>
    existsSync(join(cwd, name)) ? readFileSync(join(cwd, name), 'utf8').trim().split('\n') : [];
  /** The file is replaced whole, since an API server never shows a pod half changed. */
  function set(id: number, state: string) {
    writeFileSync(join(cwd, 'next'), `${state}\n`);
    renameSync(join(cwd, 'next'), join(cwd, `broker-${id}`));
  }
  for (const [index, state] of states.entries()) set(index + 1, state);
  writeFileSync(join(cwd, 'kubectl'), KUBECTL, { mode: 0o755 });
  const env = { ...process.env, PATH: `${cwd}:${process.env.PATH}`, ROLL_INTERVAL_SECONDS: '0.01' };
  const script = launch('sh', [SCRIPT, 'logs', 'broker'], { cwd, env });
  /** The pods evicted so far, once the script has had a whole turn to act on the present state. */
  async function evicted() {
    const looks = linesOf('looks').length;
    await eventually(() => expect(linesOf('looks').length).toBeGreaterThanOrEqual(looks + 2));
    return linesOf('evicted');
  }
  return { ...script, set, evicted };
}

test('every set starts its pods in parallel, is not rolled by Kubernetes, and has a budget of one pod', () => {
  const sets = RESOURCES.filter(({ kind }) => kind === 'StatefulSet');
  expect(sets).toHaveLength(5);
  for (const { metadata, spec } of sets) {
    expect(spec).toMatchObject({ podManagementPolicy: 'Parallel', updateStrategy: { type: 'OnDelete' } });
    const budget = RESOURCES.find(
      (other) => other.kind === 'PodDisruptionBudget' && other.metadata.name === metadata.name,
    );
    expect(budget.spec).toEqual({ maxUnavailable: 1, selector: spec.selector });
  }
});

test.each([
  ['down', 'new False behind'],
  ['ready but out of sync', 'new True behind'],
])('a rollout waits for a broker that is %s, and then takes one at a time', async (_, state) => {
  const { set, evicted, ended, output } = roll(state, WELL, WELL);
  expect(await evicted()).toEqual([]);
  await eventually(() => expect(output.stdout).toBe('Waiting for broker-1.\n'));
  set(1, 'new True in-sync');
  expect(await evicted()).toEqual(['broker-3']);
  set(3, 'new True in-sync');
  expect(await evicted()).toEqual(['broker-3', 'broker-2']);
  set(2, 'new True in-sync');
  expect((await ended).code).toBe(0);
});

test('a rollout replaces an outdated broker that is down first, but only if it is the only one', async () => {
  const { set, evicted } = roll('old False behind', 'old False behind', WELL);
  expect(await evicted()).toEqual([]);
  set(2, WELL);
  expect(await evicted()).toEqual(['broker-1']);
});
