import { AlterConfigs } from '@highwater/protocol/kafka';
import { alterResources } from '../admin/configs.ts';
import { refuse } from '../admin/outcomes.ts';
import { defineHandler } from '../handler.ts';

/** Replaces all of a resource's overrides. */
export const alterConfigs = defineHandler({
  api: AlterConfigs,
  handle: async (request, context) => ({
    responses: await alterResources(
      request,
      (configs) => ({
        replaceConfig: true,
        config: Object.fromEntries(
          configs.map(({ name, value }) => [
            name,
            value ?? refuse('INVALID_REQUEST', `${name} has no value.`),
          ]),
        ),
      }),
      context,
    ),
  }),
});
