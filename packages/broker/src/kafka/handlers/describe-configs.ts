import { DescribeConfigs, type RequestOf, type ResponseInput } from '@highwater/protocol/kafka';
import type { ConfigDetail } from '@highwater/service';
import { CONFIG_SOURCES, findResource, keyOfResource, wireConfigOf } from '../admin/configs.ts';
import { refusalOf, refuse, SUCCESS } from '../admin/outcomes.ts';
import { defineHandler, type RequestContext } from '../handler.ts';

type Request = RequestOf<typeof DescribeConfigs>;
type Configs = ResponseInput<typeof DescribeConfigs>['results'][number]['configs'];

const CONFIG_TYPES: Record<ConfigDetail['kind'], number> = {
  boolean: 1,
  string: 2,
  int: 3,
  long: 5,
  double: 6,
  list: 7,
  secret: 9,
};

/** Without a limit, a small request could ask for a reply of any size. */
const MAX_REPEATS = 100;

export const describeConfigs = defineHandler({
  api: DescribeConfigs,
  handle(request, context) {
    const seen = new Set<string>();
    let repeats = 0;
    const results = request.resources.map((resource) => {
      const { resourceType, resourceName } = resource;
      try {
        if (seen.has(keyOfResource(resource)) && ++repeats > MAX_REPEATS)
          refuse('INVALID_REQUEST', `The request repeats more than ${MAX_REPEATS} resources.`);
        seen.add(keyOfResource(resource));
        return { ...SUCCESS, resourceType, resourceName, configs: describe(resource, request, context) };
      } catch (error) {
        return { ...refusalOf(error), resourceType, resourceName, configs: [] };
      }
    });
    return { results };
  },
});

function describe(
  resource: Request['resources'][number],
  request: Request,
  context: RequestContext,
): Configs {
  const { broker, configDetails } = context;
  const found = findResource(resource, context);
  if (found === 'cluster') return [];
  const details =
    found === 'broker' ? configDetails.broker : configDetails.topic(broker.admin.describeConfig(found.name));
  const wanted = new Set(resource.configurationKeys);
  return details
    .filter(({ key }) => wanted.size === 0 || wanted.has(key))
    .map((detail) => ({
      ...wireConfigOf(detail, found === 'broker'),
      synonyms: (request.includeSynonyms ? detail.synonyms : []).map(({ key, value, source }) => ({
        name: key,
        value,
        source: CONFIG_SOURCES[source],
      })),
      configType: CONFIG_TYPES[detail.kind],
      documentation: request.includeDocumentation ? detail.description : null,
    }));
}
