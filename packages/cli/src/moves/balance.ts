import { Admin } from '@highwater/client';
import { connectionOf } from '../tool.ts';
import type { BalanceOptions } from './command.ts';
import { carryOut } from './watch.ts';

export async function runBalance(options: BalanceOptions): Promise<void> {
  await using admin = new Admin(connectionOf(options));
  const { topic: topics } = options;
  await carryOut(admin, options, {
    start: (moveOptions) => admin.balance({ ...moveOptions, topics }),
    includes: (move) => topics?.includes(move.topic) ?? true,
    idle: 'No move would make the cluster more even.',
  });
}
