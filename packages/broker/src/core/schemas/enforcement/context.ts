import type { BrokerContext } from '../../context.ts';
import type { LocalMetadata } from '../../membership/local-metadata.ts';
import type { SchemaCatalog } from '../catalog.ts';

export interface EnforcementContext extends Pick<BrokerContext, 'clock' | 'config' | 'schemaEngine'> {
  readonly metadata: Pick<LocalMetadata, 'image' | 'listen'>;
  readonly catalog: SchemaCatalog;
}
