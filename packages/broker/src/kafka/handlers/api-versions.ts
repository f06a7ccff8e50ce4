import { ApiVersions, advertisedRange, KAFKA_ERRORS } from '@highwater/protocol/kafka';
import { defineHandler } from '../handler.ts';

const SOFTWARE_LABEL = /^[a-z0-9](?:[a-z0-9.-]*[a-z0-9])?$/i;

export const apiVersions = defineHandler({
  api: ApiVersions,
  handle({ clientSoftwareName, clientSoftwareVersion }, { version, handlers }) {
    if (
      version >= 3 &&
      !(SOFTWARE_LABEL.test(clientSoftwareName) && SOFTWARE_LABEL.test(clientSoftwareVersion))
    )
      return { errorCode: KAFKA_ERRORS.INVALID_REQUEST, apiKeys: [] };
    const apiKeys = Array.from(handlers.values(), ({ api }) => advertisedRange(api));
    return { errorCode: KAFKA_ERRORS.NONE, apiKeys: apiKeys.sort((a, b) => a.apiKey - b.apiKey) };
  },
});
