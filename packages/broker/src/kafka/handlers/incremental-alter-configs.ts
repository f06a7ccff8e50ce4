import type { ListEdit } from '@highwater/config';
import { IncrementalAlterConfigs, type RequestOf } from '@highwater/protocol/kafka';
import type { Alteration } from '../../core/kafka-api.ts';
import { alterResources } from '../admin/configs.ts';
import { refuse } from '../admin/outcomes.ts';
import { defineHandler } from '../handler.ts';

type Edits = RequestOf<typeof IncrementalAlterConfigs>['resources'][number]['configs'];

const OPERATIONS = ['set', 'delete', 'append', 'subtract'] as const;

export const incrementalAlterConfigs = defineHandler({
  api: IncrementalAlterConfigs,
  handle: async (request, context) => ({ responses: await alterResources(request, alterationOf, context) }),
});

function alterationOf(edits: Edits): Alteration {
  const config = new Map<string, string | null>();
  const listEdits: ListEdit[] = [];
  for (const { name, configOperation, value } of edits) {
    const operation = OPERATIONS[configOperation];
    if (!operation)
      refuse('INVALID_REQUEST', `There is no operation ${configOperation}, as asked for ${name}.`);
    if (operation === 'delete') config.set(name, null);
    else if (value === null) refuse('INVALID_REQUEST', `${name} has no value.`);
    else if (operation === 'set') config.set(name, value);
    else listEdits.push({ key: name, operation, items: value });
  }
  return { config: Object.fromEntries(config), listEdits };
}
