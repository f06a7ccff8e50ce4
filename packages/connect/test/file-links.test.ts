import { describe, expect, test } from 'vitest';
import { followed } from './followed.ts';

describe('a symbolic link', () => {
  test.each([
    ['app.8.log', 'app.9.log', 'app.10.log'],
    ['logs/app-2030-01-30.log', 'logs/app-2030-01-30.log.1', 'logs/app-2030-01-31.log'],
    ['logs/w1-2030-01-30.1.log', 'logs/w1-2030-01-30.2.log', 'logs/w1-2030-01-31.1.log'],
    ['pod/0.log', 'pod/1.log', 'pod/2.log'],
    ['2030/01/05/app.log', '2030/01/31/app.log', '2030/02/05/app.log'],
  ])('that goes from %s by %s to %s while the source is stopped loses nothing', async (...names) => {
    const log = followed({ name: 'current.log' });
    log.append('head\n', names[0]);
    log.link(names[0]);
    await log.readAndStop('head');
    log.append('a\n');
    for (const name of ['logs/w2-2030-01-30.2.log', 'pod/error.log']) log.append('foreign\n', name);
    for (const [index, name] of names.slice(1).entries()) {
      log.append(`head\n${index}\n`, name);
      log.link(name);
    }
    await log.readAndStop('head', 'a', 'head', '0', 'head', '1');
    expect(log.state.warnings).toEqual([]);
  });

  test('to a folder is followed, and a folder that it may have led to meanwhile is named', async () => {
    const log = followed({ name: 'current/app.log' });
    log.append('head\n', 'blue/app.log');
    log.link('blue', 'current');
    await log.readAndStop('head');
    log.append('a\n');
    log.append('b\n', 'green/app.log');
    log.append('head\nc\n', 'red/app.log');
    log.link('red', 'current');
    await log.readAndStop('head', 'a', 'head', 'c');
    expect(log.state.warnings).toEqual([expect.stringContaining('not read: green/app.log.')]);
  });

  test('that appears while the source is stopped has shown no pattern, so files beside its own are only named', async () => {
    const log = followed({ name: 'current.log' });
    log.start();
    await log.until(() => expect(log.state.position).toBeDefined());
    await log.stop();
    log.append('foreign\n', 'logs/worker2.log');
    log.append('a\n', 'logs/worker1.log');
    log.link('logs/worker1.log');
    await log.readAndStop('a');
    expect(log.state.warnings.at(-1)).toContain('not read: logs/worker2.log.');
  });

  test('that is pointed back at an earlier file repeats nothing', async () => {
    const log = followed();
    log.append('a\n', 'blue/out');
    log.link('blue/out');
    await log.readAndStop('a');
    log.append('b\n', 'green/out');
    log.link('green/out');
    await log.readAndStop('a', 'b');
    log.link('blue/out');
    log.append('c\n');
    await log.readAndStop('a', 'b', 'c');
  });

  test('loses no file that was begun before the link led to it', async () => {
    const log = followed({ name: 'current.log' });
    log.append('a\n', 'app.1.log');
    log.link('app.1.log');
    await log.readAndStop('a');
    log.append('head\n', 'app.2.log');
    log.append('b\n');
    await log.readAndStop('a', 'b');
    log.append('c\n', 'app.2.log');
    log.append('d\n', 'app.3.log');
    log.link('app.3.log');
    await log.readAndStop('a', 'b', 'head', 'c', 'd');
  });
});
