import type { ConfigDetail } from '@highwater/config';
import { LONG_MAX, LONG_MAX_TEXT } from '@highwater/protocol';
import { DescribeConfigs, type RequestOf, type ResponseInput } from '@highwater/protocol/kafka';
import {
  CONFIG_SOURCES,
  COPY_RATE_KEYS,
  findResource,
  keyOfResource,
  wireConfigOf,
} from '../admin/configs.ts';
import { describeGroupConfig, type GroupConfigDetail } from '../admin/group-configs.ts';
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

const DYNAMIC_BROKER_CONFIG = 2;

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
  let details: readonly (ConfigDetail | GroupConfigDetail)[] = configDetails.broker;
  if (found === 'group') details = describeGroupConfig(resource.resourceName, context);
  else if (found !== 'broker') details = configDetails.topic(broker.admin.describeConfig(found.name));
  const wanted = new Set(resource.configurationKeys);
  const isWanted = (key: string): boolean => wanted.size === 0 || wanted.has(key);
  const described = details
    .filter(({ key }) => isWanted(key))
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
  if (found !== 'broker') return described;
  return [...described, ...describeCopyRates(request, context).filter(({ name }) => isWanted(name))];
}

function describeCopyRates({ includeSynonyms }: Request, { broker, config }: RequestContext): Configs {
  const rates = broker.metadata.image.brokerPolicies.get(config['broker.id'])?.copy_rates;
  return Object.entries(COPY_RATE_KEYS).flatMap(([name, side]) => {
    if (rates?.[side] === undefined) return [];
    const value = rates[side] === LONG_MAX ? LONG_MAX_TEXT : `${rates[side]}`;
    return {
      name,
      value,
      readOnly: false,
      configSource: DYNAMIC_BROKER_CONFIG,
      isSensitive: false,
      synonyms: includeSynonyms ? [{ name, value, source: DYNAMIC_BROKER_CONFIG }] : [],
      configType: CONFIG_TYPES.long,
      documentation: null,
    };
  });
}
