import type { BrokerContext } from '../context.ts';
import type { MultiReader } from '../forwarding/read/multi-reader.ts';
import type { RecordReader } from '../forwarding/read/record-reader.ts';
import type { Router } from '../forwarding/router.ts';
import type { ActiveLink } from '../membership/active-link.ts';

export interface GroupContext extends BrokerContext {
  readonly router: Router;
  readonly coordinator: ActiveLink;
  readonly reader: RecordReader;
  readonly multiReader: MultiReader;
}
