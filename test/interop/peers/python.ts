import { join } from 'node:path';
import { build, cached } from './cache.ts';

export const CONFLUENT_KAFKA_VERSION = '2.16.1';

/** Gives the interpreter of a virtual environment that has these packages. */
export async function pythonWith(requirements: string[]) {
  const dir = await cached('python', requirements, async (partial) => {
    await build('python3', ['-m', 'venv', '.'], partial);
    await build(join(partial, 'bin/python'), ['-m', 'pip', 'install', ...requirements], partial);
  });
  return join(dir, 'bin/python');
}
