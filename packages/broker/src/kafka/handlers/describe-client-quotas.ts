import { DescribeClientQuotas } from '@highwater/protocol/kafka';
import { SUCCESS } from '../admin/outcomes.ts';
import { defineHandler } from '../handler.ts';

/** There are no quotas, but `kafka-configs` asks for a user's before it describes the user. */
export const describeClientQuotas = defineHandler({
  api: DescribeClientQuotas,
  handle: () => ({ ...SUCCESS, entries: [] }),
});
