import type { BrokerContext } from '../context.ts';
import type { ActiveLink } from '../membership/active-link.ts';
import type { LocalMetadata } from '../membership/local-metadata.ts';

export class AccessControl {
  readonly whyNotReady: string | undefined;
  readonly parts: readonly object[];

  constructor(context: BrokerContext, metadata: LocalMetadata, controller: ActiveLink) {
    this.parts = [context, metadata, controller];
  }
}
