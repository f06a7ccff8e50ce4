import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { launch, temporaryDirectory } from '../support/commands.ts';
import { describeWithLocalRedis } from '../support/redis.ts';
import { FAULTS } from './runner/faults/index.ts';
import { planRounds } from './runner/faults/schedule.ts';
import { html } from './runner/report/markup.ts';
import { pausesOf } from './runner/report/pauses.ts';

function chaos(args: string, dir: string) {
  const main = join(import.meta.dirname, 'runner/main.ts');
  const env = { ...process.env, TMPDIR: dir };
  return launch(
    process.execPath,
    ['--import', 'tsx', main, '--report', join(dir, 'report.html'), ...args.split(' ')],
    { env },
  );
}

function roundsOf(seed: number, minimum: number) {
  const rounds = planRounds(
    seed,
    FAULTS.map((fault) => ({ fault })),
    minimum,
  );
  return Array.from({ length: 2 * FAULTS.length }, () => rounds.next().value);
}

test('a seed decides the faults, and each gets a turn alone', () => {
  expect(roundsOf(1, 2)).toEqual(roundsOf(1, 2));
  expect(roundsOf(1, 2)).not.toEqual(roundsOf(2, 2));
  const alone = roundsOf(1, 2).filter((round) => round.length === 1);
  expect(new Set(alone.map(([{ fault }]) => fault))).toEqual(new Set(FAULTS));
});

test('a round has one disk fault at most, and with a minimum of one nothing beside it', () => {
  const destroyers = (round) => round.filter(({ fault }) => fault.destroys).length;
  for (let seed = 0; seed < 50; seed++) {
    expect(Math.max(...roundsOf(seed, 2).map(destroyers))).toBe(1);
    expect(
      Math.max(
        ...roundsOf(seed, 1)
          .filter(destroyers)
          .map(({ length }) => length),
      ),
    ).toBe(1);
  }
});

test('a pause is the longest gap of a writer whose broker was spared', () => {
  const writes = (...times: number[]) => times.map((ms) => ({ beganMs: ms, acknowledgedMs: ms }));
  const probes = new Map([
    ['broker-1', writes(0, 1900)],
    ['broker-2', writes(0, 1100, 1500, 1800, 5000)],
  ]);
  const steps = [{ atMs: 1000, description: '', victims: ['broker-1'] }];
  const episode = { fault: FAULTS[0], alone: true, steps, recoveredMs: 2000 };
  expect(pausesOf(episode, probes)).toEqual([400]);
  expect(pausesOf({ ...episode, recoveredMs: 2500 }, probes)).toEqual([700]);
  expect(pausesOf({ ...episode, alone: false }, probes)).toEqual([]);
});

test("the report's text stays text", () => {
  expect(html`<p title="${'"'}">${['<b>&', html`<br>`]}</p>`.text).toBe(
    '<p title="&#34;">&#60;b&#62;&#38;<br></p>',
  );
});

describeWithLocalRedis('a chaos run', () => {
  test('finds no violation, checks its history after Ctrl-C, and leaves only its report', {
    timeout: 180_000,
  }, async () => {
    const dir = temporaryDirectory();
    const run = chaos(
      '--seed 140 --duration 2m --faults kill-broker:0.5,wipe-disk:0.5,redis-flush:0.5,partition:2',
      dir,
    );
    await run.printed(/^(?=.*kill-broker:)(?=.*wipe-disk:)(?=.*redis-flush:)(?=.*partition:)/s, 120_000);
    run.signalGroup('SIGINT');

    const { code, stdout, stderr } = await run.ended;
    expect(code, stdout + stderr).toBe(0);
    expect(stdout).toContain('Ending the faults');
    expect(readFileSync(join(dir, 'report.html'), 'utf8')).toMatch(
      /Passed: 0 violations.*<svg.*wiped its disk/s,
    );
    expect(readdirSync(dir).filter((name) => name.startsWith('highwater'))).toEqual([]);
  });
});
