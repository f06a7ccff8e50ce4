import type { Admin } from '@highwater/client';
import type { BalanceOptions } from './options.ts';
import { carryOut } from './watch.ts';

export async function balance(admin: Admin, options: BalanceOptions): Promise<string[]> {
  const { topic: topics } = options;
  await carryOut(admin, options, {
    start: (moveOptions) => admin.balance({ ...moveOptions, topics }),
    includes: (move) => topics?.includes(move.topic) ?? true,
    idle: 'No move would make the cluster more even.',
  });
  return [];
}
